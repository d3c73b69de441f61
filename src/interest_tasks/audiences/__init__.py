"""Audiences: the users that an expression over labels selects, and what is done with them."""
