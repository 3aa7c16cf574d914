"""Chooses the network, input size and precision that suit the data and the budget."""
