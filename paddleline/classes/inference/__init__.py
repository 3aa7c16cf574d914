"""From logits to named, calibrated labels."""
