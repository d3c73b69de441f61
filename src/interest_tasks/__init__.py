"""Search logs in, named and evaluated ad audiences out."""
