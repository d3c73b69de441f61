"""From bytes to batches of text."""
