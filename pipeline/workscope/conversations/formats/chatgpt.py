"""ChatGPT's data export: each conversation is a tree of edits and retries."""

import re
from contextlib import suppress
from typing import Any

from workscope.conversations import limits
from workscope.conversations.files.encoding import head
from workscope.conversations.files.json_records import parse_json
from workscope.conversations.files.sources import Source
from workscope.conversations.formats.fields import set_slices
from workscope.conversations.formats.messages import text_of
from workscope.conversations.formats.reader import Convert, Fields, Format, NothingToTake, path_to_root, with_notes
from workscope.conversations.records import NO_PROMPT, BadFile, BadRecord, Conversation
from workscope.conversations.values import Values, person, plain

_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【\\d+(?::\\d+)?†[^】]{0,200}】")


def companion(source: Source, name: str) -> list[Fields]:
    """The objects in a small JSON file that comes with an export; none where it is absent or broken."""
    content: Any = []
    with suppress(BadFile, BadRecord):
        if sibling := source.sibling(name):
            content = parse_json(head(sibling, limits.RECORD_BYTES))
    return [item for item in (content if isinstance(content, list) else [content]) if isinstance(item, dict)]


def _converter(source: Source, values: Values) -> Convert:
    owner = next(iter(companion(source, "user.json")), {})
    ratings = companion(source, "message_feedback.json")
    thumbs = {plain(rating.get("conversation_id")): rating.get("rating") for rating in ratings}

    def convert(record: Fields) -> Conversation:
        if not record.get("mapping"):
            raise NothingToTake(NO_PROMPT)
        source_id = plain(record.get("conversation_id") or record.get("id"))
        conversation = Conversation(
            source_id=source_id,
            key=source_id,
            timestamp=values.time(record.get("create_time")),
            user=person(owner.get("id")),
            email=person(owner.get("email")),
            feedback=values.thumb(thumbs.get(source_id)) if source_id else None,
        )
        set_slices(conversation, app="ChatGPT", model=record.get("default_model_slug"))
        for node in path_to_root(record["mapping"], record.get("current_node"), "parent"):
            if (message := node.get("message")) and (seen := _as_seen(message)):
                role, text = seen
                if role == "assistant" and conversation.roles[-1:] == [role] and text.strip():
                    conversation.texts[-1] += f"\n\n{text}"  # One reply, broken up by the use of a tool.
                elif conversation.say(role, text) and role == "assistant":
                    set_slices(conversation, model=(message.get("metadata") or {}).get("model_slug"))
        return conversation

    return convert


def _as_seen(message: Fields) -> tuple[str, str] | None:
    role, content, metadata = message["author"]["role"], message.get("content") or {}, message.get("metadata") or {}
    if content.get("content_type", "text") not in ("text", "multimodal_text"):
        return None
    if metadata.get("is_visually_hidden_from_conversation") or message.get("recipient") not in (None, "all"):
        return None
    parts = content.get("parts") or []
    if role == "tool":
        drawn = any(isinstance(part, dict) and (part.get("metadata") or {}).get("dalle") for part in parts)
        return ("assistant", "[image generated, not shown]") if drawn else None
    if role not in ("user", "assistant"):
        return None
    attachments = metadata.get("attachments") or ()
    files = ["file" for attachment in attachments if "image" not in str(attachment.get("mime_type"))]
    return role, with_notes(_CITATION.sub("", text_of([part for part in parts if part])), files)


CHATGPT = Format("ChatGPT export", lambda record: isinstance(record.get("mapping"), dict), _converter)
