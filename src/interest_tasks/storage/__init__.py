"""The workspace: its files, commits, pointers, lock and suppression list, and DuckDB over them."""
