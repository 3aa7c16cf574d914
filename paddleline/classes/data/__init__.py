"""Class ids as they are stored, and what a model's logits mean."""
