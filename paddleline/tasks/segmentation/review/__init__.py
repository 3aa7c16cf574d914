"""Labels are not reviewed here. The report shows the images whose masks are met worst."""
