"""Real images, packed, and the noise from which new ones are made."""
