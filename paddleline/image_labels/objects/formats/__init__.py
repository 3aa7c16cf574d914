"""A reader for each format. One that meets a wrong value raises whatever Python does."""
