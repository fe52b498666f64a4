"""Reading and editing `study.toml`, keeping its owner's comments."""

import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from workscope.errors import UserError
from workscope.study.settings import Settings
from workscope.study.settings.section import Section


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid TOML in UTF-8: {error}. Correct it and run again.") from None


def parse_settings(values: Mapping[str, Any], origin: Path) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise UserError(f"A setting of {origin} cannot be used ({faults}). Correct it and run again.") from None


def edited(text: str, changes: Mapping[str, Any]) -> str:
    """Set dotted keys such as `llm.model`; None restores the default."""
    document = tomlkit.parse(text)
    for dotted, value in changes.items():
        *sections, key = dotted.split(".")
        table: Any = document
        for section in sections:
            table = table.setdefault(section, tomlkit.table())
        if value is None:
            table.pop(key, None)
        else:
            table[key] = _inline(value)
    return tomlkit.dumps(document)


def template(format_version: int) -> str:
    """A new study's file, with every setting explained and commented out."""
    head = ["# Workscope study settings. Remove a leading '#' to change one.", f"format_version = {format_version}"]
    return "\n".join([*head, *_explained(Settings)]) + "\n"


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _explained(section: type[Section]) -> Iterator[str]:
    tables = {}
    for name, field in section.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, Section):
            tables[name] = type(default)
        elif not field.is_required():
            example = field.examples[0] if field.examples else default
            yield ""
            yield from textwrap.wrap(field.description or "", 110, initial_indent="## ", subsequent_indent="## ")
            yield f"# {name} = {tomlkit.item(_inline('' if example is None else example)).as_string()}"
    for name, table in tables.items():
        yield f"\n[{name}]"
        yield from _explained(table)
