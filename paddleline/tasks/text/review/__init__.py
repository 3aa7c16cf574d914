"""No label is doubted."""
