"""From text to typed rows."""
