from pydantic import Field

from paddleline.config.section import Section


class PruneParams(Section):
    macs: float = Field(0.5, gt=0, le=1)
    multiple: int = Field(16, ge=1)
    epochs: int = Field(3, ge=0, le=100_000)
    lr: float = Field(3e-3, gt=0)
