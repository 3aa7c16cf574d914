from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, ValidationInfo, model_validator

from paddleline.config.section import Section

BASE = "base"
INT8_SUFFIX = "-int8"
NEEDED = "needed\n"  # the text of a variant's file in results/branches, if it is

# Names become folders, stage names and words of a command.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]


class BranchParams(Section):
    """The variants to make. Any but base may be removed."""

    prune: dict[Name, Name] = Field(default_factory=lambda: {"pruned": "prune"})
    """Each pruned variant, and the section that holds its budget."""
    quantize: list[Name] = Field(default_factory=lambda: [BASE, "pruned"])
    """The variants to quantize. The INT8 form of `base` is named `base-int8`."""
    export: list[Name] = Field(default_factory=lambda: [BASE, "pruned", "base-int8", "pruned-int8"])
    """The variants to bundle, measure and report. One that nothing needs is not trained."""
    scaling: list[Name] = Field(default_factory=list)
    """Float variants whose training to time on 1 to N devices."""

    def made(self, finalists: Iterable[str]) -> list[str]:
        """The variants that have a stage."""
        return [BASE, *finalists, *self.prune, *(name + INT8_SUFFIX for name in self.quantize)]

    def needs(self, variant: str) -> bool:
        """Whether anything is measured of the variant, or of its INT8 form."""
        return not {variant, variant + INT8_SUFFIX}.isdisjoint([*self.export, *self.scaling])

    @model_validator(mode="after")
    def _lists_agree(self, info: ValidationInfo) -> Self:
        finalists = (info.context or {}).get("finalists", ())
        floats = [BASE, *finalists, *self.prune]
        made = self.made(finalists)
        for names in (made, self.export, self.scaling):
            repeated = [name for name in names if names.count(name) > 1]
            if repeated:
                raise ValueError(f"has the variant {repeated[0]} twice")
        for key, names, known in (
            ("quantize", self.quantize, floats),
            ("export", self.export, made),
            ("scaling", self.scaling, floats),
        ):
            unknown = [name for name in names if name not in known]
            if unknown:
                raise ValueError(
                    f"lists {unknown[0]} under {key}, but no branch makes it. "
                    f"Remove it, or choose from {', '.join(known)}"
                )
        if BASE not in self.export:
            raise ValueError(f"must list {BASE} under export: the others are measured against it")
        return self
