from paddleline.tasks.detection.search.part import DetectorSearch
from paddleline.tasks.instances.model.part import PART as MODELS

PART = DetectorSearch(MODELS)
