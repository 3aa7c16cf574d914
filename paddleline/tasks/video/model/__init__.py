"""Networks for clips, on the pretrained backbones."""

TRACEABLE = True  # see kernels/accelerate.py
