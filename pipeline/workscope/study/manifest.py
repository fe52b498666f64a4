"""The record that is published with each set of results. It holds no text and no key."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from workscope.study.label_sets import LabelSet


class InputRecord(BaseModel):
    """What became of one file's records: `records` = `taken` + `rejected`."""

    source: str
    format: str
    records: int = 0
    """Lines, rows or items in the file."""
    taken: int = 0
    """Records that are part of a conversation."""
    rejected: int = 0
    added: int = 0
    """This and the next two count conversations."""
    grown: int = 0
    known: int = 0
    warnings: list[str] = []


class Spending(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    """None where the model's price is unknown."""


class Move(BaseModel):
    """A figure that now lies outside what its intervals allowed at the last publication."""

    kind: str
    title: str
    before: float
    after: float


class Savings(BaseModel):
    """What a cascade's local model spared the LLM."""

    calls: int
    dollars: float | None
    """At this label set's mean cost of a call."""


class RunRecord(BaseModel):
    """What this one run did."""

    run_id: str
    inputs: list[InputRecord] = []
    answered: int = 0
    stopped: str | None = None
    spending: Spending = Spending()
    moves: list[Move] = []


class Manifest(BaseModel):
    format_version: int
    workscope_version: str
    published_at: datetime
    edition: str
    reference_sources: list[str]
    label_set: LabelSet | None
    """None in a study of the paper's published metrics."""
    settings: dict[str, Any]
    inputs: list[InputRecord]
    """Every file that the study has read."""
    conversations: int
    rejected: int
    statuses: dict[str, int]
    status_reasons: dict[str, int]
    labelled_by: dict[str, int]
    unmatched: dict[str, int]
    """Per side, the labelled conversations with no match, which are outside the shares' denominator."""
    spending: Spending
    """On this label set, over all runs."""
    savings: Savings | None = None
    partial: bool
    provisional: bool
    """No labels by people have checked this labeller."""
    synthetic: bool
    caveats: list[str]
    """Sentences that every output shows."""
    run: RunRecord
