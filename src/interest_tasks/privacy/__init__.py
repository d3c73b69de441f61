"""Sensitive topics, erasure and retention."""
