"""The same work as a competent engineer would do it with the usual tools."""
