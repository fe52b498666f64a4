"""Turning conversations into the redacted rows and messages that a shard holds."""

import hashlib
import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from workscope.conversations.identity import content_hash
from workscope.conversations.ledger import Tally
from workscope.conversations.records import Conversation
from workscope.conversations.redaction import Redactor
from workscope.tables.stored import SLICE_PREFIX

TEMPLATE_BYTES = 100
GREETING_CHARACTERS = 20
_NOT_WORDING = (string.digits + string.punctuation + string.whitespace).encode()
NO_FILE = Tally("the store")
# Digits can pass for a card or telephone number by chance; such ids are kept as they are.
_OPAQUE_ID = r"^(?:[0-9]+|[0-9a-fA-F-]{32,})$"


@dataclass(slots=True)
class Entry:
    """A conversation on its way into the store, or one fetched from it to be compared."""

    conversation: Conversation
    identity: int
    marks: bytes
    user_hash: str | None
    email_hash: str | None
    feedback_only: bool
    tally: Tally = NO_FILE
    shard: str | None = None
    conversation_id: str | None = None
    new_text: bool = False
    new_details: bool = False
    new_this_run: bool = True


def detail_frame(entries: Sequence[Entry], redactor: Redactor) -> pl.DataFrame:
    """The columns that do not depend on the messages. A source id that holds personal text is redacted."""
    conversations = [entry.conversation for entry in entries]
    raw_ids = pl.Series([conversation.source_id for conversation in conversations], dtype=pl.String)
    source_ids = redactor.column(raw_ids)
    if not redactor.has_own_patterns:
        source_ids = raw_ids.zip_with(raw_ids.str.contains(_OPAQUE_ID).fill_null(False), source_ids)
    times = pl.Series([conversation.timestamp for conversation in conversations], dtype=pl.Int64)
    columns = {
        "source_id": source_ids,
        "usable_id": source_ids == raw_ids,
        "timestamp": times.cast(pl.Datetime("us", "UTC")),
        "user_hash": pl.Series([entry.user_hash for entry in entries], dtype=pl.String),
        "email_hash": pl.Series([entry.email_hash for entry in entries], dtype=pl.String),
        "feedback": pl.Series([conversation.feedback for conversation in conversations], dtype=pl.String),
        "feedback_only": pl.Series([entry.feedback_only for entry in entries], dtype=pl.Boolean),
        "identity": pl.Series([entry.identity for entry in entries], dtype=pl.UInt64),
        "marks": pl.Series([entry.marks for entry in entries], dtype=pl.Binary),
    }
    slices = [conversation.slices for conversation in conversations]
    for name in dict.fromkeys(chain.from_iterable(slices)):
        columns[SLICE_PREFIX + name] = redactor.column(pl.Series([of.get(name) for of in slices], dtype=pl.String))
    return pl.DataFrame(columns)


def message_frames(entries: Sequence[Entry], redactor: Redactor) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The columns that depend on the messages; and the messages, in which `entry` stands for the id."""
    conversations = [entry.conversation for entry in entries]
    counts = np.array([len(conversation.roles) for conversation in conversations], dtype=np.int64)
    starts = counts.cumsum() - counts
    texts = list(chain.from_iterable(conversation.texts for conversation in conversations))
    redacted = redactor.strings(texts)
    messages = pl.DataFrame(
        {
            "entry": np.repeat(np.arange(len(counts)), counts),
            "position": (np.arange(len(texts)) - np.repeat(starts, counts)).astype(np.int32),
            "role": pl.Series(list(chain.from_iterable(each.roles for each in conversations)), dtype=pl.String),
            "text": redacted.column,
        }
    )
    each = [
        (conversation.roles, redacted.texts[start : start + len(conversation.roles)])
        for conversation, start in zip(conversations, starts.tolist(), strict=True)
    ]
    summary = text_hashes(each).with_columns(
        message_count=pl.Series(counts, dtype=pl.Int32),
        user_turns=pl.Series([roles.count("user") for roles, _ in each], dtype=pl.Int32),
    )
    return summary, messages.filter(pl.col("text") != "")  # Blank where an earlier part's text has been dropped.


def text_hashes(conversations: Sequence[tuple[list[str], list[str]]]) -> pl.DataFrame:
    """`content_hash` and `prompt_hash`, from each conversation's roles and redacted texts."""
    openings = (_opening(*each).lower().encode() for each in conversations)
    wordings = (opening.translate(None, _NOT_WORDING) or opening for opening in openings)
    return pl.DataFrame(
        {
            "content_hash": [content_hash(roles, texts) for roles, texts in conversations],
            "prompt_hash": [hashlib.blake2s(each[:TEMPLATE_BYTES], digest_size=8).hexdigest() for each in wordings],
        },
        schema={"content_hash": pl.String, "prompt_hash": pl.String},
    )


def _opening(roles: list[str], texts: list[str]) -> str:
    """The first prompt. A mere greeting is no template, so the next prompt goes with it."""
    if roles[0] == "user" and len(texts[0]) >= GREETING_CHARACTERS:
        return texts[0][: 3 * TEMPLATE_BYTES]
    prompts = [text for role, text in zip(roles, texts, strict=True) if role == "user"] or [""]
    return " ".join(prompts[: 1 if len(prompts[0]) >= GREETING_CHARACTERS else 2])[: 3 * TEMPLATE_BYTES]
