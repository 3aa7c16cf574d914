"""From an image to labels, or to an embedding."""
