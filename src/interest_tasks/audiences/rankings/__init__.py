"""Each label's users, best first: written by `publish`, and read into arrays."""
