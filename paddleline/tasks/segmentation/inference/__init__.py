"""From an image to its mask, in a deployment."""
