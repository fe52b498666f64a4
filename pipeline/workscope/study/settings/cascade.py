"""Settings of `--labeller cascade`."""

from pydantic import Field

from workscope.study.settings.section import Section


class Cascade(Section):
    """When the local model may answer in the LLM's place."""

    target: float = Field(default=0.65, gt=0, le=1)
    """The pooled kappa with the LLM that the local model must show, on answers it has not learnt from."""
    random_share: float = Field(default=0.1, gt=0, le=1)
    """Of the conversations that the local model could take, the share that the LLM labels all the same."""
