"""What every stage stands on: sections of params, stored files, and how a task is found."""
