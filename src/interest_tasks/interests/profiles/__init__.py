"""Each user's labels: the stages `train` and `profile`."""
