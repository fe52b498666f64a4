"""Copilot Studio: Dataverse's `conversationtranscripts` rows. A long conversation has several, by `BatchId`."""

from typing import Any

from workscope.conversations.files.json_records import parse_json
from workscope.conversations.files.sources import Source
from workscope.conversations.formats.fields import set_slices
from workscope.conversations.formats.reader import Convert, Fields, Format, NothingToTake, order_of, with_notes
from workscope.conversations.formats.rich_text import card_text, is_card
from workscope.conversations.names import squeezed
from workscope.conversations.records import NO_PROMPT, Conversation
from workscope.conversations.values import Values, person, plain

DESIGN_MODE = (
    "A conversation is a maker's test. To leave tests out, set exclude = {design_mode = true} under [population]"
)
_ACTIVITIES_PER_BATCH = 2**24


def _lowered(record: Fields) -> Fields:
    return {squeezed(name): value for name, value in record.items()}


def _recognises(record: Fields) -> bool:
    content = _lowered(record).get("content")
    if isinstance(content, dict):
        return "activities" in content
    return isinstance(content, str) and content.lstrip("{ \r\n").startswith('"activities"')


def _parsed(value: Any) -> Any:
    return parse_json(value) if value and isinstance(value, str) else value or {}


def _converter(source: Source, values: Values) -> Convert:
    def convert(record: Fields) -> Conversation:
        row = _lowered(record)
        metadata, name = _parsed(row.get("metadata")), plain(row.get("name") or row.get("conversationtranscriptid"))
        batch = int(metadata.get("BatchId") or 0)
        part = Conversation(source_id=name, timestamp=values.time(row.get("conversationstarttime")))
        set_slices(part, app="Copilot Studio", agent=metadata.get("BotName"))
        order = []
        for place, activity in enumerate(_parsed(row["content"])["activities"]):
            value = activity.get("value") if isinstance(activity.get("value"), dict) else {}
            if activity.get("valueType") == "ConversationInfo":
                set_slices(part, design_mode=value.get("isDesignMode"), locale=value.get("locale"))
            elif value.get("actionName") == "feedback":
                part.feedback = values.thumb(value.get("actionValue")) or part.feedback
            elif activity.get("type") == "message":
                sender, attachments = activity["from"], activity.get("attachments") or []
                role = "user" if sender.get("role") in (1, "1", "user") else "assistant"
                files = ["file" for attachment in attachments if not is_card(attachment)]
                if part.say(role, with_notes(activity.get("text") or card_text(attachments), files)):
                    order.append(order_of(batch * _ACTIVITIES_PER_BATCH + place, role))
                if role == "user":
                    part.user = part.user or person(sender.get("aadObjectId") or sender.get("id"))
        if batch == 0 and "user" not in part.roles:
            raise NothingToTake(NO_PROMPT)
        if part.slices.get("design_mode") == "true":
            values.warn(DESIGN_MODE)
        if name:  # A channel such as Teams keeps one name for all of a user's conversations.
            part.key, part.order = f"{name} {part.timestamp}", order
        return part

    return convert


COPILOT_STUDIO = Format("Copilot Studio transcripts", _recognises, _converter)
