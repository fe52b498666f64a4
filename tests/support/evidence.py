"""Small studies, written out by hand as the tables that scoring reads."""

import polars as pl

from workscope.scoring.estimate import Evidence
from workscope.study.settings import Settings
from workscope.tables.columns import polars_schema
from workscope.tables.published import Conversations, Matches
from workscope_reference.edition import Edition, as_table


def conversation(user=None, ai=None, **columns):
    """`user` and `ai` map activity ids to scopes."""
    defaults = {"status": "labelled", "completion": "full", "use": "work", "user_turns": 1, "feedback_only": False}
    return {**defaults, **columns, "user": user or {}, "ai": ai or {}}


def evidence_of(conversations, edition=None, **scoring):
    rows = [{"conversation_id": f"c{number:05d}", **row} for number, row in enumerate(conversations)]
    matches = [
        (row["conversation_id"], side, iwa_id, scope)
        for row in rows
        for side in ("user", "ai")
        for iwa_id, scope in row[side].items()
    ]
    return Evidence(
        pl.DataFrame(rows, schema=polars_schema(Conversations)),
        pl.DataFrame(matches, schema=polars_schema(Matches), orient="row"),
        edition or small_edition(),
        Settings(format_version=1, scoring=scoring),
    )


def small_edition():
    """Three activities and four occupations, few enough to score on paper."""
    tables = {
        "activities": {
            "iwa_id": ["code", "lift", "write"],
            "title": ["Code", "Lift", "Write"],
            "gwa_id": ["desk", "body", "desk"],
            "gwa_title": ["Desk work", "Bodily work", "Desk work"],
        },
        "occupations": {
            "soc_code": ["15-0001", "15-0002", "27-0001", "53-0001"],
            "title": ["Programmers", "Technicians", "Writers", "Movers"],
            "minor_code": ["15-0000", "15-0000", "27-0000", "53-0000"],
            "major_code": ["15-0000", "15-0000", "27-0000", "53-0000"],
            "major_title": ["Computing", "Computing", "Arts", "Transport"],
            "employment": [300, 100, 200, 400],
            "mean_wage": [100_000.0, 50_000.0, 70_000.0, 30_000.0],
            "education": ["Master's degree", "Associate's degree", "Bachelor's degree", "Associate's degree"],
        },
        "weights": {
            "soc_code": ["15-0001", "15-0001", "15-0002", "15-0002", "27-0001", "53-0001"],
            "iwa_id": ["code", "write", "code", "lift", "write", "lift"],
            "weight": [3.0, 1.0, 2.0, 2.0, 5.0, 7.0],
            "nonphysical_weight": [3.0, 1.0, 1.0, 0.0, 5.0, 0.0],
        },
        "indices": {"soc_code": ["15-0001", "15-0002", "27-0001", "53-0001"], "microsoft": [0.4, 0.2, 0.3, 0.1]},
    }
    frames = {name: as_table(name, pl.DataFrame(columns)) for name, columns in tables.items()}
    empty = {name: as_table(name) for name in ("tasks", "published_metrics")}
    return Edition(name="small", caveats=(), sources=(), total_employment=1000, **frames, **empty)
