"""Creating a workspace and keeping it in step with the installed package."""
