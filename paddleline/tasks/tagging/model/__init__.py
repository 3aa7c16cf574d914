"""The text encoder, with logits for each token."""
