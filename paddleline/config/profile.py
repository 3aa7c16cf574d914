from pydantic import Field

from paddleline.config.section import Section


class ProfileParams(Section):
    models: int = Field(0, ge=0, le=1000)
    threads: int = Field(1, ge=1, le=1024)
