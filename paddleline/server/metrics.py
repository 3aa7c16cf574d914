"""What /metrics tells Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("paddleline_requests", "Inference requests, by status.", ["status"])
HELD = Gauge("paddleline_requests_held", "Requests being read, waiting or running.")
SECONDS = Histogram("paddleline_request_seconds", "From admission to the answer.")
BATCH_IMAGES = Histogram(
    "paddleline_batch_images", "Images in one model run.", buckets=(1, 2, 4, 8, 16, 32, 64)
)
