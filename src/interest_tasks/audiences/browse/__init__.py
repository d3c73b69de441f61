"""What people read about labels, audiences and users."""
