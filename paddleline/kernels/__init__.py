"""Training on a CPU through the oneDNN that Paddle ships."""
