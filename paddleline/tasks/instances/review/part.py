"""An object's class is judged by its box."""

from paddleline.tasks.detection.review.part import BoxReview

PART = BoxReview()
