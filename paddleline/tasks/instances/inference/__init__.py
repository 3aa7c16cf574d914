"""From an image to its objects' boxes and masks, in a deployment."""
