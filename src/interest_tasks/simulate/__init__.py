"""Seeded logs with a known truth."""
