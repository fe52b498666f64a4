import io

import polars as pl

from support.dashboard import page_request
from workscope.orchestration.runs import execute
from workscope.probes.store import ProbeRun, store_trials
from workscope.probes.trials import Ending, Trial
from workscope.study.run_options import RunOptions
from workscope_dashboards.app import create_app
from workscope_dashboards.blocks import Beside, Chart
from workscope_dashboards.pages.probes import PAGE
from workscope_dashboards.visit import Visit


def test_the_page_says_what_to_run_and_then_shows_each_probe(study):
    client = create_app(study).server.test_client()
    assert "probe multi-turn" in client.post("/_dash-update-component", json=page_request("/probes")).text

    lost, broken = ProbeRun("multi-turn", "lost", "setup"), ProbeRun("multi-turn", "broken", "setup")
    halves = {
        Trial(condition, str(task), repetition=run): Ending(
            "wrong" if (condition, run) == ("sharded", 2) else "correct"
        )
        for condition in ("full", "sharded")
        for task in range(30)
        for run in (1, 2)
    }
    store_trials(study, lost, halves)
    store_trials(study, broken, {Trial("full", "1"): Ending("error", detail="server_error")})
    cells = [("zero_shot", 0, "correct"), ("correct", 4, "correct"), ("poisoned", 4, "invalid")]
    poisoned = {Trial(condition, "1234", history): Ending(outcome) for condition, history, outcome in cells}
    store_trials(study, ProbeRun("poisoning", "lost", "setup"), poisoned)
    fooled = {Trial("false_success", "1"): Ending("changed", detail="completion to_full")}
    fooled[Trial("false_success", "2")] = Ending("unchanged", detail="was_full")
    store_trials(study, ProbeRun("labeller", "lost", "setup"), fooled)
    execute(study, "probes", RunOptions())

    content = PAGE.build(Visit(study, None, PAGE, "/probes", {"multi-turn": lost.id}))
    assert content.answer.startswith("lost does worse")
    assert "success turns 100%" in content.detail
    (chart,) = [block for block in content.sections[0].blocks if isinstance(block, Chart)]
    assert {trace.name: trace.x for trace in chart.figure.data if trace.name} == {
        "Performance": (100, 50),
        "Aptitude": (100, 90),
        "Unreliability": (0, 80),
    }
    correct = next(block for block in content.sections[1].blocks if isinstance(block, Beside)).blocks[0]
    assert [trace.y for trace in correct.figure.data] == [(1, 1), (1, 0), (1, None)]
    shown = client.post("/_dash-update-component", json=page_request("/probes", f"?multi-turn={broken.id}"))
    assert "1 ended in an error" in shown.text
    download = pl.read_csv(io.BytesIO(client.get("/download/probes/probe_poisoning.csv").data))
    assert download["invalid"].to_list() == [0, 0, 1]
