"""Chooses the network, image size and precision that suit the data and the budget."""
