"""Labels are not reviewed here. The report lists the objects that were probably left unlabelled."""
