"""The base of every table in `study.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A field's docstring becomes its comment in a new `study.toml`. A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)
