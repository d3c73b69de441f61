"""From each version of a source's file to its stored pieces, one for each day in it."""
