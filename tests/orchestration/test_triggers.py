import time
from types import SimpleNamespace

import dagster as dg
import pytest
from dagster._utils.schedules import is_valid_cron_string
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from support.commands import workscope
from support.refreshing import chat_lines, write_chats
from workscope.conversations.intake import take_in
from workscope.orchestration import triggers
from workscope.orchestration.definitions import build_definitions
from workscope.study.run_options import RunOptions
from workscope.study.settings.refresh import Refresh

CRON_PARTS = ["*", "0", "2", "7", "07", "31", "60", "feb", "sun", "sat", "-", "/", ","]


@pytest.fixture(scope="module")
def instance():
    with dg.instance_for_test() as instance:
        yield instance


@pytest.fixture
def tick(study, instance, monkeypatch):
    """The sensor's outcome some seconds after its last: "run", or why not."""
    state = SimpleNamespace(cursor=None, now=time.time())
    monkeypatch.setattr(triggers, "time", SimpleNamespace(time=lambda: state.now))
    sensor = triggers.inbox_sensor(study, running=True)

    def tick(seconds=31):
        state.now += seconds
        context = dg.build_sensor_context(instance=instance, cursor=state.cursor)
        outcome = sensor(context)
        state.cursor = context.cursor
        return "run" if isinstance(outcome, dg.RunRequest) else outcome.skip_message

    return tick


def test_the_sensor_waits_until_a_file_has_stopped_growing(study, tick):
    assert "Nothing new" in tick()
    for lines in (1, 2, 3):
        (study.inbox / "a.jsonl").write_text(chat_lines(range(lines)))
        assert "stop growing" in tick()
    assert "stop growing" in tick(29)
    assert tick(2) == "run"


def test_a_file_whose_run_failed_gets_another_only_after_a_change(study, tick):
    write_chats(study.inbox / "a.jsonl", range(2))
    assert [tick() == "run" for _ in range(5)] == [False, True, False, False, False]
    study.with_settings({"llm.budget": 5})
    assert [tick() == "run" for _ in range(3)] == [False, True, False]


def test_an_unreadable_file_starts_one_run(study, tick):
    (study.inbox / "a.bin").write_bytes(bytes(range(256)))
    assert [tick() == "run" for _ in range(2)] == [False, True]
    take_in(study, RunOptions())
    assert "Nothing new" in tick()


def test_the_sensor_says_who_holds_the_study_and_runs_afterwards(study, tick):
    write_chats(study.inbox / "a.jsonl", range(2))
    tick()
    with FileLock(study.root / ".lock"):
        assert "held by" in tick()
    assert tick() == "run"


def test_the_sensor_outlives_a_mistake_in_the_settings(study, tick):
    study.settings_file.write_text("[refresh")
    assert "not valid TOML" in tick()


def test_the_schedule_follows_the_settings_and_does_not_pile_up_runs(study, instance):
    study = study.with_settings({"refresh.schedule": "30 2 * * MON-FRI", "refresh.time_zone": "Asia/Tokyo"})
    definitions = build_definitions(study, automatic=True)
    (schedule,) = definitions.schedules
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 2 * * mon-fri", "Asia/Tokyo")
    context = dg.build_schedule_context(instance)
    assert "empty" in schedule(context).skip_message
    write_chats(study.inbox / "a.jsonl", range(2))
    for _ in range(2):
        assert isinstance(schedule(context), dg.RunRequest)
        instance.add_run(dg.DagsterRun("refresh", status=dg.DagsterRunStatus.STARTED))
    assert "another waits" in schedule(context).skip_message
    assert build_definitions(study.with_settings({"refresh.schedule": ""})).schedules == []


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('schedule = "nightly"', '"0 5 * * *"'),
        ('schedule = "0 24 * * *"', "the hour takes 0 to 23"),
        ('schedule = "*/0 * * * *"', "the minute takes"),
        ('schedule = "0 0 30 feb *"', "no such day"),
        ('time_zone = "Berlin"', "Europe/Berlin"),
        ('time_zone = "Europe"', "Europe/Berlin"),
        ('time_zone = ""', "Europe/Berlin"),
    ],
)
def test_a_bad_schedule_is_refused(study, line, advice):
    study.settings_file.write_text(f"[refresh]\n{line}\n")
    refused = workscope("run", "--study", study.root)
    assert refused.returncode == 2
    assert advice in refused.stderr


@settings(max_examples=200)
@given(
    st.integers(0, 4),
    st.lists(st.sampled_from(CRON_PARTS), max_size=5),
)
def test_dagster_takes_every_schedule_that_the_settings_take(place, parts):
    fields = ["0", "5", "30", "*", "*"]
    fields[place] = "".join(parts)
    try:
        schedule = Refresh(schedule=" ".join(fields)).schedule
    except ValidationError:
        return
    assert is_valid_cron_string(schedule)
