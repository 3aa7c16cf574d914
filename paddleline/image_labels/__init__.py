"""Label files that name images, and the inspection of those images."""
