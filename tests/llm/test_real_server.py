import json

from support.commands import workscope
from workscope.llm.spending import spent
from workscope.study.folder import StudyFolder
from workscope.study.results import require_results

CONVERSATIONS = [
    ("Translate 'good morning' into French.", "Bonjour."),
    ("Write a Python function that adds two numbers.", "def add(a, b):\n    return a + b"),
    ("Fix the spelling: 'We recieved your order.'", "We received your order."),
]


def test_a_real_server_with_a_small_context_needs_no_settings(small_llm, tmp_path):
    records = [
        {"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": a}]} for q, a in CONVERSATIONS
    ]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = ["--labeller", "llm", "--model", "smollm2", "--base-url", small_llm, "--study", tmp_path / "study"]
    finished = workscope("run", tmp_path / "chats.jsonl", *flags)

    study = StudyFolder.open(tmp_path / "study")
    assert spent(study).calls == 3 and spent(study).cached_tokens > 2000, finished.stderr
    rows = require_results(study).table("conversations")
    # So small a model may ramble until it is cut off. That is a counted failure, never an empty label.
    assert set(rows["status"]) & {"labelled", "needs_review"}
    assert set(rows.filter(status="failed")["status_reason"]) <= {"cut_off"}
