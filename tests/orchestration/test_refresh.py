import threading

import dagster as dg
import polars as pl
import pytest
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run

from support.commands import workscope
from support.refreshing import chat_lines, labelled, llm_study, shard_files, write_chats
from workscope.conversations.arrivals import settled_inbox_files
from workscope.errors import UserError
from workscope.orchestration.definitions import build_definitions
from workscope.orchestration.resources import open_run
from workscope.study.results import current_results, draft_results


def materialize(study, *names):
    """As the UI does with a selection."""
    job = build_definitions(study).resolve_implicit_global_asset_job_def()
    job = job.get_subset(asset_selection=set(map(dg.AssetKey, names)))
    with dg.instance_for_test() as instance:
        return execute_run(InMemoryJob(job), instance.create_run_for_job(job), instance, raise_on_error=True)


def test_a_study_over_several_nights(tmp_path, server):
    study = llm_study(tmp_path, server, {"refresh.keep_results": 2})

    def night(numbers=None, *flags):
        if numbers:
            write_chats(study.inbox / f"{numbers[0]}.jsonl", numbers)
        return workscope("run", "--study", study.root, *flags)

    def kept():
        return sorted(path.name[:6] for path in study.results.glob("0*"))

    # A batch is collected by a later, bare run.
    night(range(10), "--batch")
    assert (server.calls, labelled(study)) == (0, 0)
    server.finish_batches()
    first = shard_files(study)
    draft_results(study).write_table("from_another_release", pl.DataFrame({"a": [1]}))
    assert night(range(10, 15)).returncode == 0
    assert (server.calls, labelled(study)) == (15, 15)
    assert first.items() <= shard_files(study).items()
    assert "from_another_release" not in current_results(study).table_names()

    # Nothing new: no call, no shard, and no older results pushed out.
    shards, before = shard_files(study), kept()
    assert "nothing new" in night().stdout
    assert (server.calls, shard_files(study), kept()) == (15, shards, before)
    assert len(before) == 2

    # A bad night does not replace good results, and the next one labels only what failed.
    server.respond = lambda body: "Not JSON."
    bad = night(range(15, 20))
    assert bad.returncode == 3
    assert "The last results are unchanged" in bad.stderr
    assert (kept(), current_results(study).manifest.conversations) == (before, 15)
    server.respond, server.calls = None, 0
    assert night().returncode == 0
    assert (server.calls, labelled(study), kept()) == (5, 20, ["000002", "000003"])

    # Some assets can be materialised by themselves, but not published by themselves.
    manifest = current_results(study).manifest
    assert materialize(study, "activities").success
    with pytest.raises(UserError, match="published whole"):
        materialize(study, "occupations", "published_results")
    assert current_results(study).manifest == manifest


def test_a_growing_file_is_neither_read_nor_removed(tmp_path, server):
    study = llm_study(tmp_path, server, {"privacy.remove_inbox_files": True, "refresh.settle_seconds": 1.5})
    done, growing = write_chats(study.inbox / "done.jsonl", range(5)), study.inbox / "growing.jsonl"
    stop, written = threading.Event(), [100]
    growing.write_text(chat_lines(written))

    def write():
        with growing.open("a") as file:
            while not stop.wait(0.1):
                written.append(written[-1] + 1)
                print(chat_lines(written[-1:]), end="", file=file, flush=True)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        finished = workscope("run", "--study", study.root)
    finally:
        stop.set()
        writer.join()
    assert "still being written" in finished.stderr
    assert (labelled(study), done.exists(), growing.read_text()) == (5, False, chat_lines(written))
    assert settled_inbox_files(study, unattended=False) == [growing]


def test_runs_that_dagster_starts_take_the_environments_budget(study, monkeypatch):
    monkeypatch.setenv("WORKSCOPE_BUDGET", "2.5")
    assert open_run(study.root, "one", "{}").options.budget == 2.5
    assert open_run(study.root, "two", '{"budget": 1}').options.budget == 1
    monkeypatch.setenv("WORKSCOPE_BUDGET", "$5")
    with pytest.raises(UserError, match="WORKSCOPE_BUDGET"):
        open_run(study.root, "three", "{}")


def test_workers_keep_a_runs_settings_and_the_next_run_reads_them_afresh(study):
    open_run(study.root, "one", '{"budget": 3}').fix_terms()
    study.with_settings({"llm.model": "another"})
    assert open_run(study.root, "two", "{}").study.settings.llm.model == "another"
    on_a_worker = open_run(study.root, "one", "{}")
    assert (on_a_worker.study.settings, on_a_worker.options.budget) == (study.settings, 3)
