"""The stages of a build. Each has a driver function that plans tasks, and the tasks."""
