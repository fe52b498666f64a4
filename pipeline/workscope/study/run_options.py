"""What holds for one run only, and so is not in `study.toml`."""

import uuid

from pydantic import BaseModel, ConfigDict, Field


class RunOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    run_id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    """The same in every process of one run: the budget is counted against it."""
    inputs: tuple[str, ...] = ()
    """Files, folders and globs to add, beside the inbox."""
    feedback_only: bool = False
    """The inputs feed the thumbs rates and not the shares."""
    budget: float | None = None
    """In US dollars; overrides `llm.budget`."""
    limit: int | None = None
    batch: bool = False
    relabel: bool = False
    retry_failed: bool = False
    publish_only: bool = False
    """Read no file and call no labeller: publish what the study holds."""
    stored_answers_only: bool = False
    """Label from the answers that the study holds, and contact no endpoint."""
    export_to: str | None = None
    """Write the requests that have no answer to this batch file, and contact no endpoint."""
