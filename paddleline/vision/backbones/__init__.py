"""The networks for images, and their pretrained weights."""
