"""The labellers' prompts: text files whose first line is a semantic version.

Any change to a file needs a new version, which makes a new label set. tests/labelling/test_prompts.py holds us to it.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Prompt(NamedTuple):
    version: str
    text: str


@cache
def load_prompt(name: str) -> Prompt:
    head, _, text = (files(__name__) / f"{name}.txt").read_text(encoding="utf-8").partition("\n")
    return Prompt(head.removeprefix("version:").strip(), text.strip())


def with_guidance(text: str, guidance: str) -> str:
    return f"{text}\n\n# Notes from this study's owner\n{guidance.strip()}" if guidance.strip() else text
