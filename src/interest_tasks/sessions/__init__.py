"""From days to sessions, with the robots marked."""
