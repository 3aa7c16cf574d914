"""The verdict, and the page that sets out its evidence."""
