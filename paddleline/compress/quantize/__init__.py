"""INT8, within a drop in accuracy."""
