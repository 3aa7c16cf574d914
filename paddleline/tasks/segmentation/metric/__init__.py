"""The mean, over classes, of intersection over union."""
