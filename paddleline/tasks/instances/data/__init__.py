"""A detector's data, with a mask for each object."""
