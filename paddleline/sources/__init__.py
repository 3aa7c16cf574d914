"""From the user's folders and archives to packed samples."""
