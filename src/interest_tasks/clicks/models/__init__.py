"""The click models: tables of features in, scores out."""
