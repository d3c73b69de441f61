"""From what people type to terms."""
