"""The sections of params.yaml that this task fills in."""

from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.text import params as text

SECTIONS = text.SECTIONS | {"prepare": PrepareParams}
del SECTIONS["distill"]  # a student gives one answer for a whole text
