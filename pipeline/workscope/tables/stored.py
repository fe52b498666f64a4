"""What a study stores in format 1. A change here needs a new format version and a migration."""

import dataframely as dy

from workscope.tables.columns import choice
from workscope.tables.vocabulary import COMPLETIONS, FEEDBACKS, LABEL_STATUSES, ROLES, SIDES, USES

SLICE_PREFIX = "slice:"


class ConversationRows(dy.Schema):
    """One row per conversation of a shard, with no text. Each slice is a further string column, `slice:NAME`."""

    conversation_id = dy.String(primary_key=True)
    source_id = dy.String(nullable=True)
    content_hash = dy.String(description="Of the redacted messages. A label counts only while its hash is the same.")
    prompt_hash = dy.String(description="Of the first prompt's normalised wording: templates share one.")
    message_count = dy.Int32(min=1)
    user_turns = dy.Int32(min=0)
    timestamp = dy.Datetime(time_zone="UTC", nullable=True)
    user_hash = dy.String(nullable=True)
    feedback = choice(FEEDBACKS, nullable=True)
    feedback_only = dy.Bool()
    imported_at = dy.Datetime(time_zone="UTC")
    email_hash = dy.String(nullable=True, description="Where the input gives an address beside the user's id.")
    identity = dy.UInt64(nullable=True, description="A keyed hash that stays the same as the conversation grows.")
    marks = dy.Binary(nullable=True, description="A short keyed hash of each message as it was read, end to end.")


class Messages(dy.Schema):
    """One row per redacted message: the only table with text."""

    conversation_id = dy.String(primary_key=True)
    position = dy.Int32(primary_key=True, min=0)
    role = choice(ROLES)
    text = dy.String()


class Labels(dy.Schema):
    """One row per conversation that one label set has answered for."""

    conversation_id = dy.String(primary_key=True)
    content_hash = dy.String()
    status = choice(LABEL_STATUSES)
    completion = choice(COMPLETIONS, nullable=True)
    use = choice(USES, nullable=True)
    found = dy.List(  # Aliased, because a schema has a method of that name.
        dy.Struct(
            {
                "side": choice(SIDES),
                "iwa_id": dy.String(),
                "scope": dy.Int8(min=0, max=5),
                "turn": dy.Int32(nullable=True),
                "probability": dy.Float32(nullable=True),
            }
        ),
        alias="matches",
    )
    reason = dy.String(nullable=True, description="The labeller's own words, redacted. Never published.")
    problem = dy.String(nullable=True, description="Why there is no usable label, from a small fixed set of words.")
    shortened = dy.Bool(description="The labeller saw only part of the transcript.")
    labelled_by = dy.String()
    attempts = dy.Int32(min=1)


class Rejected(dy.Schema):
    """One row per input record that was not taken."""

    source = dy.String()
    position = dy.Int64(description="The record's line or row in its file, or its place in a JSON array, from 1.")
    reason = dy.String()
