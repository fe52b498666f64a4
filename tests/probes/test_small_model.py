"""Both probes against a real server. The model is too weak for its scores to be asserted."""

from workscope.probes.store import stored_trials


def test_both_probes_run_end_to_end(small_llm, probe, exported, study):
    conversation = ("--limit", 1, "--runs", 2, "--conditions", "full,sharded,recap")
    print(probe(small_llm, "multi-turn", *conversation, "--max-tokens", 40, model="smollm2").stdout)
    assert exported("probe_multi_turn").select("scored", "errors").rows() == [(2, 0)] * 3
    probe(small_llm, "poisoning", "--puzzles", 1, "--history", 2, "--max-tokens", 20, model="smollm2")
    assert exported("probe_poisoning")["rate"].sum() == 4
    replies = [trial[-1]["content"] for trial in stored_trials(study, with_text=True)["messages"].to_list()]
    assert len(set(replies)) > 4
