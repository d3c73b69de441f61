"""What words and queries mean, as vectors: from a pretrained encoder, and from the log."""
