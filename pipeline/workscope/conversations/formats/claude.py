"""Claude's data export."""

from workscope.conversations.files.sources import Source
from workscope.conversations.formats.chatgpt import companion
from workscope.conversations.formats.messages import UNKNOWN_SPEAKER, text_of
from workscope.conversations.formats.reader import Convert, Fields, Format, path_to_root, with_notes
from workscope.conversations.names import role_of
from workscope.conversations.records import BadRecord, Conversation
from workscope.conversations.values import Values, person, plain


def _converter(source: Source, values: Values) -> Convert:
    emails = {plain(user.get("uuid")): user.get("email_address") for user in companion(source, "users.json")}

    def convert(record: Fields) -> Conversation:
        source_id, user = plain(record.get("uuid")), person((record.get("account") or {}).get("uuid"))
        conversation = Conversation(
            source_id=source_id,
            key=source_id,
            timestamp=values.time(record.get("created_at")),
            user=user,
            email=person(emails.get(user)),
            slices={"app": "Claude"},
        )
        messages = record["chat_messages"] or []
        if messages and all(message.get("parent_message_uuid") for message in messages[1:]):
            messages = path_to_root({message.get("uuid"): message for message in messages}, (), "parent_message_uuid")
        for message in messages:
            if not (role := role_of(message["sender"])):
                raise BadRecord(UNKNOWN_SPEAKER)
            # `text` runs thinking and tool use together with the answer, so the blocks come first.
            text = text_of(message.get("content")) or message.get("text") or ""
            if role != "other":
                conversation.say(
                    role, with_notes(text, ["file"] * bool(message.get("attachments") or message.get("files")))
                )
        return conversation

    return convert


CLAUDE = Format("Claude export", lambda record: "chat_messages" in record, _converter)
