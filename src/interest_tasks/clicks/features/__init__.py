"""The stages `interests`, `context` and `features`."""
