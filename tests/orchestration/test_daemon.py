import itertools
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil
from dagster._core.workspace.load import location_origins_from_yaml_paths

from support.refreshing import free_port, is_listening, labelled, llm_study, running, shard_files, wait_for, write_chats
from workscope.study.results import current_results

CHECKOUT = Path(__file__).resolve().parents[2]
RUNS = "{ runsOrError { ... on Runs { results { runId status tags { key } } } } }"
ASSETS = "{ assetNodes { assetKey { path } repository { name location { name } } } }"
LAUNCH = """mutation($selector: JobOrPipelineSelector!) {
    launchRun(executionParams: {selector: $selector}) { __typename ... on LaunchRunSuccess { run { runId } } }
}"""


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with running(tmp_path / "log", "dagster", "--study", tmp_path / "study", "--port", port) as dagster:
            assert dagster.wait(60) == 2
    assert f"Port {port} is not free" in (tmp_path / "log").read_text()


def test_the_daemon_and_the_ui(tmp_path, server):
    study = llm_study(tmp_path / "study", server, {"refresh.schedule": "* * * * *", "refresh.settle_seconds": 1})
    port, log = free_port(), tmp_path / "log"

    def ask(query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = Request(f"http://127.0.0.1:{port}/graphql", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
            return json.load(reply)["data"]

    def succeeded(tag=None):
        runs = ask(RUNS)["runsOrError"]["results"]
        assert "FAILURE" not in [run["status"] for run in runs], log.read_text()
        chosen = [run for run in runs if tag is None or {"key": tag} in run["tags"]]
        return {run["runId"] for run in chosen if run["status"] == "SUCCESS"}

    with running(log, "dagster", "--study", study.root, "--port", port, cwd=tmp_path) as dagster:
        # Dagster logs that it is serving before it has bound the port.
        wait_for(lambda: is_listening(port) and "Nothing new" in log.read_text())

        # A file reaches the tables with no command typed. If the schedule gets to it first, drop another.
        for dropped in itertools.count(10, 10):
            write_chats(study.inbox / f"{dropped}.jsonl", range(dropped - 10, dropped))
            wait_for(lambda dropped=dropped: labelled(study) == dropped)
            publisher = current_results(study).manifest.run.run_id
            wait_for(lambda publisher=publisher: publisher in succeeded())
            if succeeded("dagster/sensor_name"):
                break
            assert dropped < 30
        shards, ticks = shard_files(study), succeeded("dagster/schedule_name")

        # What "Materialize all" sends.
        nodes = ask(ASSETS)["assetNodes"]
        selector = {
            "repositoryLocationName": nodes[0]["repository"]["location"]["name"],
            "repositoryName": nodes[0]["repository"]["name"],
            "jobName": "__ASSET_JOB",
            "assetSelection": [node["assetKey"] for node in nodes],
        }
        with study.writing("a person"):
            launched = ask(LAUNCH, selector=selector)["launchRun"]["run"]["runId"]
            wait_for(lambda: f"{launched} - Waiting for the study, which is held by a person" in log.read_text())
        wait_for(lambda: launched in succeeded())
        assert current_results(study).manifest.run.run_id != publisher

        # Neither that nor a tick of the schedule calls the model or writes a shard.
        wait_for(lambda: succeeded("dagster/schedule_name") - ticks)
        assert (server.calls, shard_files(study)) == (dropped, shards)

        children = psutil.Process(dagster.pid).children(recursive=True)
        dagster.send_signal(signal.SIGTERM)
        try:
            assert dagster.wait(90) == 0
        finally:
            for child in psutil.wait_procs(children, timeout=1)[1]:
                child.kill()
    assert "Summarise memo" not in log.read_text()


def test_the_workspace_file_loads_the_demo(tmp_path):
    (origin,) = location_origins_from_yaml_paths([str(CHECKOUT / "workspace.yaml")])
    command = [sys.executable, "-m", "dagster", "asset", "list", "-m", origin.loadable_target_origin.module_name]
    (tmp_path / "dagster.yaml").write_text((CHECKOUT / "dagster.yaml").read_text())
    environment = os.environ | {"DAGSTER_HOME": str(tmp_path)}
    listed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert {"labels", "occupations", "published_results"} <= set(listed.stdout.split())
    assert list(tmp_path.glob("workscope-demo/inbox/*.jsonl"))
