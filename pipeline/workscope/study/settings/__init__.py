"""`study.toml`, with one module per group of settings."""

from pydantic import Field

from workscope.study.settings.cascade import Cascade
from workscope.study.settings.intake import Population, Privacy, Reading
from workscope.study.settings.labelling import Labelling
from workscope.study.settings.llm import Llm
from workscope.study.settings.refresh import Refresh
from workscope.study.settings.scoring import Scoring
from workscope.study.settings.section import Section
from workscope.study.settings.validation import Validation


class Settings(Section):
    format_version: int
    """The layout of this folder. Workscope maintains it."""
    title: str = "Workscope study"
    """The study's name in the dashboard and the report."""
    synthetic: bool = False
    """Mark every output as coming from synthetic conversations."""
    seed: int = Field(default=0, ge=0)
    """Seeds every random draw: pilots, samples and the bootstrap."""

    reading: Reading = Reading()
    population: Population = Population()
    privacy: Privacy = Privacy()
    labelling: Labelling = Labelling()
    llm: Llm = Llm()
    cascade: Cascade = Cascade()
    scoring: Scoring = Scoring()
    validation: Validation = Validation()
    refresh: Refresh = Refresh()
