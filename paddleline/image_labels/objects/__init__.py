"""Boxes and outlines, as labelling tools export them."""
