"""Networks, their weights and their stored form."""
