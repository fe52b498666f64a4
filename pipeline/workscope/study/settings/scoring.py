"""Settings of the score. Changing one labels nothing again."""

from typing import Literal

from pydantic import Field

from workscope.study.settings.section import Section


class Scoring(Section):
    """How labels become scores. Changing these labels nothing again."""

    edition: Literal["auto", "bundled", "official", "stored"] = "auto"
    """The reference edition. auto takes the official one once it is installed; stored came with a bundle."""
    threshold: float = Field(default=0.0005, ge=0, lt=1)
    """An activity is covered when its share is above this."""
    scope_cut: int = Field(default=3, ge=0, le=5)
    """The lowest scope that counts: 3 is moderate, and 0 leaves scope out of the score."""
    release: Literal["current", "first"] = "current"
    """The paper's formula: its current release counts only nonphysical tasks on the AI side, its first all."""
    replicates: int = Field(default=1000, ge=20, le=10_000)
    """Bootstrap replicates behind each interval."""
    metrics: Literal["study", "published"] = "study"
    """Score this study's conversations, or the paper's published activity metrics."""
