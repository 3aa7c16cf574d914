"""Finds objects in an image, and gives each a class and a box."""

TASK = "detection"
