"""Settings for checking the labeller against people."""

from pydantic import Field

from workscope.study.settings.section import Section


class Validation(Section):
    """Checking the labeller against people's labels."""

    kappa_floor: float = Field(default=0.35, ge=0, le=1)
    """Results stay provisional while kappa with people is below this. The paper's labeller reached 0.34 to 0.53."""
    sample_size: int = Field(default=300, ge=1, le=100_000)
    """How many conversations `workscope annotate` draws. Changing it keeps every label already given."""
