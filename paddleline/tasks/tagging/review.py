from paddleline.labels.review import ReviewPart

PART = ReviewPart()
