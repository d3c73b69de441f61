"""What each item is about: by its title and category, or by the queries that lead to it."""
