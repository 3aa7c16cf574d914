from pydantic import Field

from paddleline.config.section import Section


class BenchmarkParams(Section):
    runtimes: tuple[str, ...] | None = None
    threads: int = Field(1, ge=1, le=1024)
    seconds: float = Field(1.0, gt=0, le=3600)
