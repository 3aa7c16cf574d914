"""For the tasks that give a whole sample its classes: images, clips and texts."""
