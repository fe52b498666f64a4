import re

import numpy as np
import pytest

from support.asking import asked, transcript
from support.fake_openai import FakeOpenAI, Response
from workscope.errors import StoppedEarly, UserError
from workscope.labelling.labeller import Match
from workscope.labelling.two_stage.labeller import describe, open_labeller
from workscope.labelling.two_stage.ordering import shortlist_length
from workscope.study.run_options import RunOptions

EDIT = "Edit written materials or documents."


def judge(body):
    fields = body["response_format"]["json_schema"]["schema"]["properties"]
    if "user_goal" in fields:
        return {"user_goal": ["Revise and correct a written document."] * 5, "ai_action": ["Cook meals."] * 5}
    if "completion" in fields:
        return {"reason": "Edits.", "completion": "partial", "use": "work", "unsure": False}
    is_user = "Side: user_goal" in asked(body)
    return {number: "moderate" if is_user and title == EDIT else "no" for number, title in listed(body)}


def listed(body):
    return re.findall(r"^(\d+) (.*)", asked(body), re.MULTILINE)


@pytest.fixture
def server(official_cache, monkeypatch):
    monkeypatch.setenv("WORKSCOPE_CACHE", str(official_cache))
    with FakeOpenAI(judge) as server:
        yield server


def label(study, server, changes=None, **options):
    study = study.with_settings({"llm.base_url": server.url, **(changes or {})})
    return list(open_labeller(study, RunOptions(**options)).label([transcript("a")]))


def test_every_official_title_is_judged_once_a_side_in_36_calls(study, server, official_edition):
    (found,) = label(study, server)
    activities = official_edition.activities
    assert found.matches == [Match("user", activities.filter(title=EDIT)["iwa_id"].item(), 3)]
    assert (found.status, found.completion, server.calls) == ("labelled", "partial", 36)
    for side in "user_goal", "ai_action":
        blocks = [listed(body) for body in server.requests if f"Side: {side}" in asked(body)]
        assert sorted(title for block in blocks for _, title in block) == sorted(activities["title"])
        assert sorted(map(len, blocks)) == [12] + [20] * 16
    assert {body["temperature"] for body in server.requests} == {0}


def test_a_shortlist_finds_the_match_in_a_few_calls_and_works_in_batches(study, server):
    assert describe(study.with_settings({"llm.shortlist": True}, save=False)).id != describe(study).id
    for _ in "summaries", "verdicts":
        with pytest.raises(StoppedEarly):
            label(study, server, {"llm.shortlist": True}, batch=True)
        server.finish_batches()
    assert len(label(study, server)[0].matches) == 1 and 4 <= server.calls <= 8


def test_one_bad_block_fails_the_conversation(study, server):
    server.script = [None, None, Response(content="{}")]
    (found,) = label(study, server, {"llm.shortlist": True})
    assert (found.status, found.problem, found.matches) == ("failed", "malformed_answer", ())


def test_the_shortlist_follows_the_fall_of_the_similarities():
    lengths = [shortlist_length(np.array([0.8] * near + [0.1] * (332 - near))) for near in (2, 25, 100)]
    assert lengths == [10, 25, 60]


def test_without_the_official_titles_it_names_the_command(study):
    with pytest.raises(UserError, match="workscope reference install"):
        open_labeller(study, RunOptions())
