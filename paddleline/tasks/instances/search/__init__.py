"""The light detector stands in for each candidate: the mask head costs the same on all of them."""
