"""From a string to its spans."""
