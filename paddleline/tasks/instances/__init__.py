"""Finds objects in an image, and gives each a class, a box and a mask."""

TASK = "instances"
BUILDS_ON = "detection"
