"""The stages `context` and `features`."""
