"""From a string to its labels."""
