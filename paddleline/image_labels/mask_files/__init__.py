"""Masks that are kept as image files: of classes, or with a number for each object."""
