"""From a seed to an image, in a deployment."""
