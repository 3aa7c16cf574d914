"""Images with their boxes: packed, augmented and batched."""
