"""Microsoft 365 Copilot: Graph's `aiInteraction` items. Each is one message, and so one part of its session."""

from workscope.conversations.files.sources import Source
from workscope.conversations.formats.fields import set_slices
from workscope.conversations.formats.reader import Convert, Fields, Format, NothingToTake, order_of, with_notes
from workscope.conversations.formats.rich_text import card_text, html_text, is_card
from workscope.conversations.records import BadRecord, Conversation
from workscope.conversations.values import Values, person, plain

_ROLES = {"userprompt": "user", "airesponse": "assistant"}
_APP_PREFIX = "IPM.SkypeTeams.Message.Copilot."


def _converter(source: Source, values: Values) -> Convert:
    def convert(item: Fields) -> Conversation:
        if not (role := _ROLES.get(item["interactionType"].lower())):
            raise BadRecord("it is neither a userPrompt nor an aiResponse")
        time = values.time(item.get("createdDateTime"))
        if time is None:
            raise BadRecord("it has no createdDateTime, so its place in the conversation is unknown")
        user = person(((item.get("from") or {}).get("user") or {}).get("id"))
        session = plain(item.get("sessionId") or item.get("requestId") or item.get("id"))
        if not item.get("sessionId"):
            values.warn("An item has no sessionId; it was grouped by its requestId, or else left on its own")
        part = Conversation(
            source_id=session, key=session or f"{user} {time}", timestamp=time, user=user, order=[order_of(time, role)]
        )
        set_slices(part, app=(item.get("appClass") or "").removeprefix(_APP_PREFIX), locale=item.get("locale"))
        body, attachments = item.get("body") or {}, item.get("attachments") or []
        text = body.get("content") or ""
        text = (html_text(text) if body.get("contentType") == "html" else text) or card_text(attachments)
        kinds = [context.get("contextType") for context in item.get("contexts") or ()]
        kinds += [f"{each.get('attachmentId')}" for each in attachments if not is_card(each)]
        if role == "user":  # A reply's links are its citations.
            kinds += [link.get("linkType") for link in item.get("links") or () if link.get("linkType") != "Web"]
        notes = ["meeting" if "meeting" in str(kind).lower() or kind == "Event" else "file" for kind in kinds]
        if not part.say(role, with_notes(text, notes)):
            raise NothingToTake("the message has no text")
        return part

    return convert


COPILOT_GRAPH = Format(
    "Microsoft 365 Copilot (Graph)", lambda record: "interactionType" in record and "body" in record, _converter
)
