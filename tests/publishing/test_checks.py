from types import SimpleNamespace

import polars as pl
import pytest

from support.evidence import small_edition
from workscope.publishing import checks
from workscope.publishing.manifest import small_sample_warning
from workscope.publishing.moves import beyond_interval


def test_shares_must_sum_to_one_on_a_side_that_has_any():
    def passed(*shares):
        return checks.shares_sum_to_one(pl.DataFrame({"side": ["user", "user", "ai"], "share": shares})).passed

    assert passed(0.25, 0.75, None)
    assert not passed(0.25, 0.75, 0.9)


def test_an_unknown_id_is_named():
    verdict = checks.ids_are_known(pl.DataFrame({"iwa_id": ["code", "juggle"]}), small_edition())
    assert not verdict.passed
    assert "juggle" in verdict.description


def test_unmatched_employment_warns_without_blocking():
    edition = small_edition()
    assert checks.employment_is_matched(edition.occupations, edition).passed
    verdict = checks.employment_is_matched(edition.occupations.head(3), edition)
    assert (verdict.passed, verdict.blocks) == (False, False)
    assert "60.0%" in verdict.description


@pytest.mark.parametrize(
    ("now", "before", "passed", "blocks"),
    [
        ({"labelled": 8, "failed": 2, "pending": 90}, {"labelled": 5}, True, False),
        ({"labelled": 7, "failed": 3, "pending": 90}, {"labelled": 5}, False, True),
        ({"pending": 9}, {"labelled": 5}, False, True),
        ({"failed": 3}, None, False, False),
        ({"labelled": 1, "failed": 2}, {"failed": 3}, False, False),
    ],
)
def test_poor_labelling_blocks_only_where_it_would_replace_good_results(now, before, passed, blocks):
    verdict = checks.labelling_succeeded(now, 0.2, before and SimpleNamespace(statuses=before))
    assert (verdict.passed, verdict.blocks and not verdict.passed) == (passed, blocks)


def test_a_move_is_a_figure_outside_its_earlier_interval():
    before = pl.DataFrame(
        {"key": ["a", "b", "c"], "share": 0.3, "share_low": [0.2, 0.2, None], "share_high": [0.4, 0.4, None]}
    )
    after = pl.DataFrame({"key": ["a", "b", "c"], "title": ["A", "B", "C"], "share": [0.39, 0.1, 0.9]})
    assert [(m.title, m.before, m.after) for m in beyond_interval("share", before, after, "key", "share")] == [
        ("B", 0.3, 0.1)
    ]


def test_a_sample_is_too_small_while_one_conversation_can_cover_an_activity():
    assert "at least 2,000" in small_sample_warning(1999, 0.0005)[0]
    assert small_sample_warning(2000, 0.0005) == small_sample_warning(10, 0) == []
