"""Split: keeps text from crossing between `train` and the held-out splits, now or later."""
