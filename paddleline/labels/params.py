from pathlib import Path

from pydantic import Field

from paddleline.config.reading import ReadingParams
from paddleline.config.section import NO_INPUT, InputPath, Section, Share
from paddleline.data.filenames import Split


class SplitParams(Section):
    draw: bool = True
    val_share: float = Field(0.15, gt=0, lt=0.5)
    test_share: float | None = Field(None, ge=0, lt=0.5)
    use_val_as: Split = "val"
    use_test_as: Split = "test"
    seed: int = 0


class PrepareParams(ReadingParams):
    source: InputPath = Path("data/fashion-mnist.tar.gz")
    labels: InputPath = NO_INPUT
    lists: dict[Split, str] = Field(default_factory=dict)
    max_unusable: Share = 0.05
    splits: SplitParams = SplitParams()
