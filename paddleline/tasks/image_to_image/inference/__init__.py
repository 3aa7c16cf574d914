"""From an image to the one that the model makes of it, in a deployment."""
