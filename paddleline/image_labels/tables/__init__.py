"""Tables that name images or clips."""
