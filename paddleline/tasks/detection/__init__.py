"""Finds objects in an image, and gives each a class and a box."""

TASK = "detection"
STRIDE = 32  # of a backbone's coarsest map. An input's sides are multiples of it.
