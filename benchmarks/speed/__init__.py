"""Our stages and the usual stack, side by side on one simulated log."""
