"""Further forms of a model that export can add to a bundle."""
