"""Looking at a release's records, and learning from them: samples and classifiers."""
