"""What queries and ads are about: categories, intents, and their course through a session."""
