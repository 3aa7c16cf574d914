"""From a video file to its labels."""
