"""How good the audiences are, with default settings, beside the keyword count and the paper."""
