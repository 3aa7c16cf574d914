"""Decoding, resizing and augmentation."""
