"""Studies whose labels are written directly, and annotators' answers to go with them."""

import csv
from datetime import UTC, datetime

import polars as pl

from workscope.conversations.identity import content_hash
from workscope.orchestration.runs import refresh
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet, write_labels
from workscope.study.run_options import RunOptions
from workscope.study.shards import write_shard
from workscope.tables.columns import polars_schema
from workscope.tables.stored import ConversationRows, Labels, Messages
from workscope.tables.validation import Answers

EDIT, PROGRAM, READ = "4.A.2.b.1.I07", "4.A.3.b.1.I01", "4.A.1.a.1.I02"
SCRIPTED = LabelSet(labeller="llm", model="scripted", version="1")
REASON = "It may be <i>editing</i>, or only reading."
MARKUP = '=1+1 <img src="x" onerror="alert(1)">'


def answers_of(*rows):
    """From dicts in which `user` and `ai` map activity ids to scopes."""
    defaults = {"annotator": "ana", "kind": "human", "state": "done", "content_hash": ""}

    def sides(row):
        given = [side for side in ("user", "ai") if side in row]
        return {side: [{"iwa_id": id, "scope": scope} for id, scope in row[side].items()] for side in given}

    return pl.DataFrame([defaults | row | sides(row) for row in rows], schema=polars_schema(Answers))


def scripted_label(number):
    """Conversation `number` is about editing when even, and is completed unless a multiple of 3."""
    activity = PROGRAM if number % 2 else EDIT
    return {"user": activity, "ai": activity, "completion": "full" if number % 3 else "none", "use": "work"}


def scripted_study(root, size, unsure=2):
    """Conversations c000 and on, published. The last `unsure` need review, and cite their second turn."""
    study = StudyFolder.open(root, create=True)
    texts = {f"c{number:03d}": [f"Request {number} {MARKUP}", f"Reply {number}"] for number in range(size + unsure)}
    roles = ["user", "assistant"]
    facts = {"prompt_hash": "", "message_count": 2, "user_turns": 1, "feedback_only": False}
    facts["imported_at"] = datetime.now(UTC)
    rows = [{"conversation_id": id, "content_hash": content_hash(roles, pair), **facts} for id, pair in texts.items()]
    messages = [(id, place, roles[place], pair[place]) for id, pair in texts.items() for place in range(2)]
    write_shard(
        study,
        "000001",
        pl.DataFrame(rows, schema=polars_schema(ConversationRows)),
        pl.DataFrame(messages, schema=polars_schema(Messages), orient="row"),
    )
    labels = [
        row
        | scripted_label(number)
        | {
            "status": "labelled" if number < size else "needs_review",
            "matches": [
                {"side": side, "iwa_id": scripted_label(number)[side], "scope": 3, "turn": 2} for side in ("user", "ai")
            ],
            "reason": REASON,
            "shortened": False,
            "labelled_by": "llm",
            "attempts": 1,
        }
        for number, row in enumerate(rows)
    ]
    write_labels(study, SCRIPTED, "000001", pl.DataFrame(labels, schema=polars_schema(Labels)))
    study = study.with_settings({"labelling.label_set": SCRIPTED.id, "scoring.replicates": 50})
    refresh(study, RunOptions(publish_only=True))
    return study


def write_csv(path, header, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path
