"""Each object's mask, from its outline or from a mask file that numbers the objects."""
