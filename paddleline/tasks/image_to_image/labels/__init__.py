"""Finds pairs of images, unpaired domains or attributes."""
