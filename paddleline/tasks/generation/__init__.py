"""Makes new images like those of the data, of any class or of a chosen one."""

TASK = "generation"
