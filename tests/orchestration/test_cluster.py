import shutil
import signal
import threading
from contextlib import ExitStack

import pytest

from support.cluster import postgres_dump, postgres_programs, postgres_server, redis_server
from support.commands import workscope
from support.fake_openai import error
from support.refreshing import SHORT_LEASE, assert_same_tables, labelled, llm_study, running, wait_for, write_chats
from workscope.llm.spending import spent
from workscope.orchestration.cluster import addresses
from workscope.study.tickets import is_locked

PASSWORD = "swordfish-7731"


@pytest.fixture(scope="module")
def cluster():
    if not (shutil.which("redis-server") and postgres_programs()):
        pytest.skip("needs redis-server and PostgreSQL's initdb")
    with redis_server(PASSWORD) as broker, postgres_server(PASSWORD) as database:
        yield {"WORKSCOPE_REDIS_URL": broker, "WORKSCOPE_POSTGRES_URL": database}


def test_two_workers_over_several_runs(tmp_path, server, cluster, undisturbed):
    study = llm_study(tmp_path / "study", server, {"llm.concurrency": 1})
    logs, answering = [tmp_path / f"worker-{number}.log" for number in range(2)], threading.Event()
    run_log, where = tmp_path / "run.log", ("--study", study.root)

    def hold_calls_after(count):
        answering.clear()
        server.calls = 0
        server.respond = lambda body: (server.calls <= count or answering.wait()) and None

    def both_are_in_mid_shard(count):
        return server.calls >= count + 2 and server.in_flight == 2

    with ExitStack() as stack:
        stack.callback(answering.set)
        workers = [stack.enter_context(running(log, "worker", *where, env=cluster, before=SHORT_LEASE)) for log in logs]
        wait_for(lambda: all("Ready" in log.read_text() for log in logs))
        write_chats(study.inbox / "chats.jsonl", range(40))

        # A worker's complaint reaches the user as one message.
        server.respond = lambda body: error(401, "invalid_api_key")
        refused = workscope("run", *where, env=cluster)
        assert refused.returncode == 2
        assert refused.stderr.count("Error: On a worker: ") == 1
        assert "Traceback" not in refused.stderr

        # One budget holds over both.
        server.respond, server.calls = None, 0
        assert workscope("run", *where, "--budget", 0.004, env=cluster).returncode == 3
        assert 0 < labelled(study) == server.calls <= 20
        assert spent(study).dollars <= 0.004

        # When a run dies, its workers stop spending.
        hold_calls_after(2)
        with running(run_log, "run", *where, env=cluster) as run:
            wait_for(lambda: both_are_in_mid_shard(2))
            run.kill()
        wait_for(lambda: not any(map(is_locked, study.root.glob(".workers/*.lock"))))
        answering.set()
        wait_for(lambda: server.in_flight == 0)
        assert server.calls == 4

        # When a worker dies, the other does its shard.
        hold_calls_after(2)
        with running(run_log, "run", *where, env=cluster) as run:
            wait_for(lambda: both_are_in_mid_shard(2))
            workers[0].kill()
            answering.set()
            assert run.wait(180) == 0
        assert "is gone. Another will take the shard." in run_log.read_text()
        assert_same_tables(study, undisturbed)
        assert spent(study).calls == 40

        workers[1].send_signal(signal.SIGTERM)
        assert workers[1].wait(60) == 0

    dump = postgres_dump(cluster["WORKSCOPE_POSTGRES_URL"])
    assert "label_one_shard" in dump
    assert PASSWORD not in dump
    assert "Summarise memo" not in dump
    assert [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("name", ["WORKSCOPE_REDIS_URL", "WORKSCOPE_POSTGRES_URL"])
def test_a_wrong_password_is_reported_and_not_repeated(study, cluster, name):
    write_chats(study.inbox / "chats.jsonl", range(2))
    refused = workscope("run", "--study", study.root, env=cluster | {name: cluster[name].replace("7731", "0000")})
    assert refused.returncode == 2
    assert f"at {name}. Check" in refused.stderr
    assert "swordfish" not in refused.stderr


def test_a_run_without_workers_says_so_and_gives_up(tmp_path, server, cluster, monkeypatch):
    monkeypatch.setattr("workscope.orchestration.cluster.executor.PATIENCE_SECONDS", 0.5)
    study = llm_study(tmp_path, server)
    write_chats(study.inbox / "chats.jsonl", range(2))
    stopped = workscope("run", "--study", study.root, env=cluster)
    assert stopped.returncode == 3
    assert f"`workscope worker --study {study.root}`" in stopped.stderr


def test_what_a_cluster_lacks_is_named(study, cluster, monkeypatch):
    where = ("--study", study.root)
    assert "A worker needs WORKSCOPE_REDIS_URL" in workscope("worker", *where).stderr
    assert "needs both" in workscope("worker", *where, env=cluster | {"WORKSCOPE_POSTGRES_URL": ""}).stderr
    monkeypatch.setattr(addresses, "find_spec", lambda name: None)
    refused = workscope("worker", *where, env=cluster)
    assert refused.returncode == 2
    assert "`cluster` extra" in refused.stderr
