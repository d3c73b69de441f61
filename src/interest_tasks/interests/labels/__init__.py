"""Names for the interests that themes show: the stage `labels`."""
