"""What the tasks that make images share."""

TRACEABLE = True  # see kernels/accelerate.py
