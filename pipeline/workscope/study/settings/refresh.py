"""Settings for unattended runs."""

from pydantic import Field

from workscope.study.settings.section import Section


class Refresh(Section):
    """When the study updates itself, and what it keeps."""

    keep_results: int = Field(default=5, ge=1)
    """How many sets of published results are kept, the current one included."""
    max_failed_share: float = Field(default=0.2, ge=0, le=1)
    """A refresh in which more than this share of the study has failed does not replace better results."""
