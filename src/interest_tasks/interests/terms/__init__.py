"""Which terms are searched together: the stages `count_pairs` and `dpmi`."""
