"""What the tasks that see pixels share."""
