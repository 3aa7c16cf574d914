"""Images with their masks: packed, cropped and batched."""
