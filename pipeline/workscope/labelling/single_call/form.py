"""The instructions and the schema that the model is given, and reading its answer."""

from functools import cache
from typing import Any

from workscope.labelling.asking import (
    OUTCOME_FIELDS,
    SIDE_FIELDS,
    Unusable,
    one_of,
    read_object,
    read_outcome,
    strict_object,
)
from workscope.labelling.labeller import Match
from workscope.labelling.prompts import load_prompt, with_guidance
from workscope.tables.vocabulary import SCOPES
from workscope_reference.guide import activity_guide

PROMPT = "single_call"


@cache
def aliases() -> dict[str, str]:
    """IWA ids by their number in the catalogue."""
    return {str(number): iwa_id for number, iwa_id in enumerate(activity_guide()["iwa_id"], 1)}


@cache
def instructions(guidance: str, *, names_only: bool) -> str:
    lines, heading = [load_prompt(PROMPT).text], None
    for alias, activity in zip(aliases(), activity_guide().iter_rows(named=True), strict=True):
        if not names_only and activity["gwa_title"] != heading:
            heading = activity["gwa_title"]
            lines.append(f"## {heading}")
        lines.append(f"{alias} {activity['name']}" + ("" if names_only else f": {activity['description']}"))
    return with_guidance("\n".join(lines), guidance)


@cache
def schema() -> dict[str, Any]:
    # Both sides refer to one definition, to stay within strict mode's count of enum values.
    match = strict_object({"activity": one_of(aliases()), "scope": one_of(SCOPES), "turn": {"type": "integer"}})
    sides = {
        name: {"type": "array", "items": {"$ref": "#/$defs/match"}, "maxItems": 6} for name in SIDE_FIELDS.values()
    }
    return {
        **strict_object({"reason": {"type": "string", "maxLength": 200}, **sides, **OUTCOME_FIELDS}),
        "$defs": {"match": match},
    }


def read_answer(text: str, turns: int) -> dict[str, Any]:
    """The fields of a `Label`. A repeated activity counts once, and is noted; an unknown one spoils the answer."""
    answer = read_object(text)
    fields = read_outcome(answer)
    matches: dict[tuple[str, str], Match] = {}
    for side, name in SIDE_FIELDS.items():
        if not isinstance(answer.get(name), list):
            raise Unusable("malformed_answer")
        for item in answer[name]:
            if not isinstance(item, dict) or item.get("scope") not in SCOPES:
                raise Unusable("malformed_answer")
            if (iwa_id := aliases().get(str(item.get("activity")))) is None:
                raise Unusable("unknown_activity")
            if (side, iwa_id) in matches:
                fields["problem"] = "repeated_activity"
                continue
            turn = item.get("turn")
            turn = turn if type(turn) is int and 1 <= turn <= turns else None
            matches[side, iwa_id] = Match(side, iwa_id, SCOPES.index(item["scope"]), turn)
    return {**fields, "matches": list(matches.values())}
