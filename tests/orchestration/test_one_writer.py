import signal
import threading
from contextlib import ExitStack

import dagster as dg

from support.commands import workscope
from support.refreshing import assert_same_tables, labelled, llm_study, running, wait_for, write_chats
from workscope.study.lock import holder
from workscope.study.results import current_results
from workscope.study.tickets import Ticket


def kill_before_renaming(pattern):
    """Statements that send SIGKILL when a finished temporary file is about to become one that matches."""
    return f"""
import os, pathlib
replace = pathlib.Path.replace
def replace_or_die(source, target):
    if target.match({pattern!r}):
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(source, target)
pathlib.Path.replace = replace_or_die
"""


def test_of_simultaneous_runs_one_goes_on_and_a_dead_holder_blocks_no_one(tmp_path, server, undisturbed):
    study, answering = llm_study(tmp_path / "study", server), threading.Event()
    write_chats(study.inbox / "chats.jsonl", range(40))
    server.respond = lambda body: answering.wait() and None
    logs = [tmp_path / f"{number}.log" for number in range(3)]
    with ExitStack() as stack:
        stack.callback(answering.set)
        runs = {log: stack.enter_context(running(log, "run", "--study", study.root)) for log in logs}
        wait_for(lambda: server.calls and sum("Waiting for the study" in log.read_text() for log in logs) == 2)
        (first,) = [log for log in logs if "Labelling" in log.read_text()]
        impatient, patient = [log for log in logs if log != first]
        assert f"workscope run (process {runs[first].pid} " in holder(study.root)
        assert "held by workscope run (process " in impatient.read_text()

        runs[impatient].send_signal(signal.SIGINT)
        assert runs[impatient].wait(60) == 3
        runs[first].kill()
        runs[first].wait()
        server.calls = 0
        answering.set()
        assert runs[patient].wait(180) == 0
    assert server.calls == 40
    assert_same_tables(study, undisturbed)


def test_a_run_that_is_killed_or_interrupted_anywhere_is_resumed(tmp_path, server, undisturbed):
    study, log = llm_study(tmp_path / "study", server), tmp_path / "log"
    write_chats(study.inbox / "chats.jsonl", range(40))
    for pattern in ("rows/000003.parquet", "labels/*/000002.parquet", "interrupt", "results/CURRENT"):
        if pattern == "interrupt":
            answering, calls = threading.Event(), server.calls
            server.respond = lambda body, answering=answering: answering.wait() and None
            with running(log, "run", "--study", study.root) as run:
                wait_for(lambda calls=calls: server.calls > calls)
                run.send_signal(signal.SIGINT)
                assert run.wait(60) == 3
            answering.set()
            assert log.read_text().splitlines()[1:] == [
                "Stopped early: interrupted. Finished work is kept; run the command again to go on."
            ]
        else:
            with running(log, "run", "--study", study.root, before=kill_before_renaming(pattern)) as run:
                assert run.wait(180) == -signal.SIGKILL
            assert list(study.root.rglob("*.partial"))
        assert current_results(study) is None
        assert "no results yet" in workscope("export", "occupations", "--study", study.root).stderr

    assert workscope("run", "--study", study.root).returncode == 0
    assert (labelled(study), server.calls) == (40, 41)  # The interrupt cut off one call.
    assert_same_tables(study, undisturbed)
    assert list(study.root.rglob("*.partial")) == []
    assert [path.name for path in study.results.glob("scratch/*/*")] == ["run.json"]
    assert list(study.results.glob("0*")) == [current_results(study).folder]
    with dg.DagsterInstance.from_config(str(study.dagster_home)) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS"] + ["FAILURE"] * 4


def test_a_new_holder_waits_for_a_dead_runs_worker_and_withdraws_its_other_shards(study):
    working, queued, order = Ticket(study.root).offer(), Ticket(study.root).offer(), []

    def hold():
        with study.writing("the next run"):
            order.append("held")

    with working.taking() as granted:
        with working.taking() as granted_again:
            assert (granted, granted_again) == (True, False)
        next_run = threading.Thread(target=hold)
        next_run.start()
        wait_for(lambda: not working.is_taken())
        next_run.join(0.3)
        order.append("stopped")
    next_run.join()
    assert order == ["stopped", "held"]
    with queued.taking() as granted:
        assert not granted
