"""Settings for calling a model."""

from pydantic import Field

from workscope.study.settings.section import Section


class Llm(Section):
    """The model endpoint. Its key comes from the environment and is never stored."""

    model: str = "gpt-6-luna"
    """The model's name, or the deployment's on Azure."""
    base_url: str | None = Field(None, examples=["http://127.0.0.1:8000/v1"])
    """An OpenAI-compatible endpoint. Without one, OpenAI is used."""
    budget: float | None = Field(None, ge=0, examples=[20.0])
    """The most that one run may spend, in US dollars."""
