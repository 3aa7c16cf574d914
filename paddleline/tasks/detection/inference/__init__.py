"""From an image to its boxes, in a deployment."""
