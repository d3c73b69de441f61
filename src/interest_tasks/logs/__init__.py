"""From the files that users have to daily sessions, with robots marked."""
