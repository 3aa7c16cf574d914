"""Images with their targets or domains: packed, cropped and batched."""
