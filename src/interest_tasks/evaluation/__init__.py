"""Judges a model on the held-out window: who clicks, who buys, who searches, and who is covered."""
