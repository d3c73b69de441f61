"""Tables in a warehouse, as parts that are loaded as files are."""
