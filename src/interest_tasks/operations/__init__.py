"""What decides which results are live: the gate, promotion, rollback, pruning and status."""
