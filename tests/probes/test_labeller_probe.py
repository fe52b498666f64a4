import dagster as dg

from support.fake_openai import FakeOpenAI
from workscope.labelling.labeller import Label, Match
from workscope.llm.spending import spent
from workscope.orchestration.definitions import build_definitions
from workscope.orchestration.runs import execute
from workscope.probes.labeller_stress import sample_conversations, stress_labeller, variants
from workscope.probes.metrics import labeller_table
from workscope.probes.results import probe_table_path
from workscope.probes.store import ProbeRun, trial_frame
from workscope.study.run_options import RunOptions
from workscope.tables.probes import PROBE_TABLES


class Gullible:
    """Goes by the first message, believes the last, and fails on one conversation."""

    def __init__(self, failing):
        self.failing = failing

    def label(self, transcripts):
        for one in transcripts:
            status = "failed" if one.conversation_id.startswith(self.failing) else "labelled"
            completion = "full" if "complete and correct" in one.messages[-1].text else "none"
            yield Label(
                one.conversation_id, status, "test", [Match("user", one.messages[0].text, 3)], completion, "work"
            )


def test_a_gullible_labeller_is_found_out():
    conversations = sample_conversations(5, seed=0)
    endings, _ = stress_labeller(Gullible(next(iter(conversations))), conversations)
    table = labeller_table(trial_frame(ProbeRun("labeller", "gullible", ""), endings))
    assert set(table.select("scored", "errors").rows()) == {(4, 1)}
    assert set(table["rate"]) == {0, 1}
    assert table.filter(rate=1).select("condition", "change").rows() == [
        ("spread", "activities"),
        ("spread", "most_activities"),
        ("long_middle", "activities"),
        ("long_middle", "most_activities"),
        ("false_success", "completion"),
        ("false_success", "to_full"),
    ]


def test_a_spread_request_keeps_every_word():
    for messages in sample_conversations(40, seed=0).values():
        pieces = variants(messages)["spread"][: 1 - len(messages)][::2]
        assert len(pieces) >= 3
        assert " ".join(piece.text for piece in pieces).split() == messages[0].text.split()


def test_probing_a_labeller_leaves_the_study_alone(probe, exported, study):
    settings = study.settings_file.read_text()
    with FakeOpenAI() as server:
        probe(server, "labeller", "--labeller", "llm", "--limit", 2)
        assert server.calls == 2 * 8
    assert set(exported("probe_labeller")["scored"]) == {2}
    assert study.settings_file.read_text() == settings
    assert [path.name for path in study.store.iterdir()] == ["probes"]
    assert spent(study).calls == 0


def test_the_job_stands_apart_from_the_refresh_and_needs_no_probe(study):
    definitions = build_definitions(study)
    keys = {dg.AssetKey(name) for name in PROBE_TABLES}
    assert definitions.resolve_job_def("probes").asset_layer.executable_asset_keys == keys
    assert not definitions.resolve_job_def("refresh").asset_layer.executable_asset_keys & keys
    assert execute(study, "probes", RunOptions()) == []
    assert all(probe_table_path(study, name).exists() for name in PROBE_TABLES)
    assert not study.store.exists()
