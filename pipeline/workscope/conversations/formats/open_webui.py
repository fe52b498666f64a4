"""Open WebUI's export of chats, in its present and its older form."""

import re

from workscope.conversations.files.sources import Source
from workscope.conversations.formats.fields import set_slices
from workscope.conversations.formats.messages import text_of
from workscope.conversations.formats.reader import Convert, Fields, Format, path_to_root, with_notes
from workscope.conversations.records import Conversation
from workscope.conversations.values import Values, person, plain

_WORKINGS = re.compile(
    r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)\s*|\A\s*<think>.*?</think>\s*',
    re.DOTALL,
)


def _recognises(record: Fields) -> bool:
    chat = record.get("chat", record)
    if not isinstance(chat, dict):
        return False
    history = chat.get("history")
    return (isinstance(history, dict) and "messages" in history) or (chat is not record and "messages" in chat)


def _converter(source: Source, values: Values) -> Convert:
    def convert(record: Fields) -> Conversation:
        chat = record.get("chat", record)
        history = chat.get("history") or {}
        messages = path_to_root(history.get("messages") or {}, history.get("currentId"), "parentId") or chat.get(
            "messages", []
        )
        source_id = plain(record.get("id"))
        conversation = Conversation(
            source_id=source_id,
            key=source_id,
            timestamp=values.time(record.get("created_at") or chat.get("timestamp")),
            user=person(record.get("user_id")),
            slices={"app": "Open WebUI"},
        )
        for message in messages:
            role, text = message["role"], text_of(message.get("content"))
            if role == "assistant":
                output = [item for item in message.get("output") or () if item.get("type") == "message"]
                text = _WORKINGS.sub("", text) or "\n".join(text_of(item.get("content")) for item in output)
                set_slices(conversation, model=message.get("model"))
                rating = (message.get("annotation") or {}).get("rating")
                conversation.feedback = values.thumb(rating) or conversation.feedback
            if role in ("user", "assistant"):
                files = ("image" if file.get("type") == "image" else "file" for file in message.get("files") or ())
                conversation.say(role, with_notes(text, files))
        return conversation

    return convert


OPEN_WEBUI = Format("Open WebUI export", _recognises, _converter)
