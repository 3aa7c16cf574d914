from paddleline.tasks.detection.search.part import DetectorSearch

PART = DetectorSearch()
