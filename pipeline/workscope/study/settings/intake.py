"""Settings for reading files, choosing the population and protecting people."""

from pydantic import Field

from workscope.study.settings.section import Section


class Reading(Section):
    """How input files are read."""

    shard_size: int = Field(5000, ge=1)
    """The most conversations that one shard holds."""


class Population(Section):
    """Which conversations are labelled and counted. The rest are `excluded`, with the reason."""


class Privacy(Section):
    """What is kept, and what readers may see."""

    patterns: list[str] = Field(default_factory=list)
    """Regular expressions to redact, beside the built-in ones."""
    keep_text_days: int | None = Field(None, ge=0, examples=[30])
    """Drop a conversation's text this many days after its import, labelled or not."""
    drop_text_once_labelled: bool = False
    """Drop a conversation's text as soon as it is labelled. It can then never be annotated or labelled again."""
    remove_inbox_files: bool = False
    """Delete each file in inbox/ once it has been read."""
    minimum_users: int = Field(5, ge=1)
    """The dashboard and the report hide any slice or cell with fewer users (conversations, where users are unknown)."""
