"""The page that sets out a run's evidence."""
