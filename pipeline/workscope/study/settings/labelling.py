"""Settings that choose the labeller."""

from typing import Literal

from pydantic import Field

from workscope.study.settings.section import Section

LabellerName = Literal["embedded", "llm", "two-stage", "cascade"]


class Labelling(Section):
    """The active labeller."""

    labeller: LabellerName = "embedded"
    """embedded (local, no key), llm, two-stage or cascade."""
    label_set: str | None = Field(default=None, examples=["llm-gpt-6-luna-1a2b3c4d"])
    """Use this stored label set (a folder of store/labels) as it stands, and label nothing."""
    attempts: int = Field(default=3, ge=1)
    """How many runs try a conversation that keeps failing. `--retry-failed` tries once more."""
