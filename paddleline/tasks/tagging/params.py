"""The sections of params.yaml that this task fills in."""

from typing import ClassVar

from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.text import params as text


class SearchParams(text.SearchParams):
    has_linear_probes: ClassVar[bool] = False


SECTIONS = text.SECTIONS | {"prepare": PrepareParams, "search": SearchParams}
del SECTIONS["distill"], SECTIONS["export"]  # students and scopes are for whole texts
