"""From packed samples to batches."""
