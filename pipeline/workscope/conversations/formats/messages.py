"""Records that list their messages: Workscope's own, OpenAI's, ShareGPT's and WildChat's."""

from functools import lru_cache
from typing import Any

from workscope.conversations.files.json_records import parse_json
from workscope.conversations.files.sources import Source
from workscope.conversations.formats.fields import Layout
from workscope.conversations.formats.reader import Convert, Fields, Format, with_notes
from workscope.conversations.names import role_of, squeezed
from workscope.conversations.records import BadRecord, Conversation
from workscope.conversations.values import Values, plain

LIST_NAMES = ("messages", "conversations", "conversation", "turns", "chat", "dialog", "dialogue", "transcript")
_SPEAKER_NAMES = ("role", "from", "speaker", "sender", "author")
_TEXT_NAMES = ("content", "value", "text", "message", "body", "parts", "refusal")
_REPLY_NAMES = ("response", "reply", "output", "completion")
_UNSEEN = {"image": "image", "audio": "audio", "video": "video", "file": "file", "document": "file"}
UNKNOWN_SPEAKER = "a message's role is none of user, assistant, system and tool, nor a usual name for them"


def text_of(content: Any) -> str:
    """A string, or a list of parts. Reasoning and tool calls are not what the user saw."""
    if isinstance(content, str):
        return content
    if content is None or isinstance(content, int | float):
        return plain(content) or ""
    texts, notes = [], []
    for part in content if isinstance(content, list) else [content]:
        kind = "text" if isinstance(part, str) else part.get("type") or part.get("content_type") or "text"
        if kind in ("text", "input_text", "output_text", "audio_transcription", "refusal"):
            texts.append(part if isinstance(part, str) else part.get("text") or part.get("refusal") or "")
        else:
            notes += [note for word, note in _UNSEEN.items() if word in kind][:1]
    spoken = any(isinstance(part, dict) and part.get("content_type") == "audio_transcription" for part in content)
    return with_notes("\n".join(filter(None, texts)), [] if spoken else notes)


def _list_name(record: Fields) -> str | None:
    lists = {squeezed(name): name for name, value in record.items() if _is_list(value)}
    return next((lists[name] for name in LIST_NAMES if name in lists), None)


def _is_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and value.startswith("[") and '"role"' in value[:200])


def _converter(source: Source, values: Values) -> Convert:
    layout_of = lru_cache(maxsize=256)(lambda names: Layout.of(names, values))

    def convert(record: Fields) -> Conversation:
        if not isinstance(record, dict):
            raise BadRecord("it is not a JSON object")
        messages = record.pop("messages" if type(record.get("messages")) is list else _list_name(record), None)  # type: ignore[arg-type]
        if messages is None:
            raise BadRecord("it has no list of messages")
        if isinstance(messages, str):
            messages = parse_json(messages)
        conversation = Conversation()
        detailed = []
        for message in messages:
            role, text = message.get("role"), message.get("content")
            if type(text) is not str or role not in ("user", "assistant"):
                role, text = _role_and_text(message)
            if role != "other":
                conversation.say(role, text)
                if len(message) > 2:
                    detailed.append((role, message))
        if conversation.roles[-1:] == ["user"]:
            conversation.say("assistant", _logged_reply(record))
        if isinstance(nested := record.get("metadata"), dict):
            record = nested | record
        layout_of(tuple(record)).describe(conversation, record, values)
        if detailed:
            _describe_from_messages(conversation, detailed, values)
        if "conversation_hash" in record:  # WildChat's hash is of the content, which several people can share.
            conversation.key = f"{conversation.key} {conversation.timestamp}"
        return conversation

    return convert


def _logged_reply(record: Fields) -> str:
    """A log of requests keeps the last reply beside the messages: as text, or as the API returned it."""
    reply = next((record[name] for name in _REPLY_NAMES if record.get(name)), record)
    if isinstance(reply, dict) and reply.get("choices"):
        reply = reply["choices"][0].get("message")
    if isinstance(reply, dict):
        return text_of(reply.get("content")) if reply.get("role") == "assistant" else ""
    return reply if isinstance(reply, str) else ""


def _role_and_text(message: Fields) -> tuple[str, str]:
    named = {name.strip().lower(): value for name, value in message.items() if value is not None}
    speaker = next((named[name] for name in _SPEAKER_NAMES if name in named), None)
    speaker = speaker.get("role") if isinstance(speaker, dict) else speaker
    if speaker is None and str(named.get("type")).endswith(("call", "output", "reasoning")):
        return "other", ""
    if not isinstance(speaker, str) or not (role := role_of(speaker)):
        raise BadRecord(UNKNOWN_SPEAKER)
    if role == "other":
        return role, ""
    if not any(name.strip().lower() in (*_TEXT_NAMES, "tool_calls", "function_call") for name in message):
        raise BadRecord("a message has no field content")
    return role, text_of(next((named[name] for name in _TEXT_NAMES if name in named), None))


def _describe_from_messages(conversation: Conversation, messages: list[tuple[str, Fields]], values: Values) -> None:
    feedback = None
    for role, message in messages:
        if conversation.timestamp is None:
            conversation.timestamp = values.time(message.get("timestamp") or message.get("created_at"))
        feedback = values.thumb(message.get("feedback")) or feedback
        if role == "assistant" and isinstance(model := message.get("model"), str):
            conversation.slices.setdefault("model", model[:100])
    conversation.feedback = conversation.feedback or feedback


WILDCHAT = Format("WildChat", lambda record: "conversation_hash" in record and bool(_list_name(record)), _converter)
SHAREGPT = Format("ShareGPT", lambda record: _list_name(record) == "conversations", _converter)
MESSAGES = Format("messages", lambda record: bool(_list_name(record)), _converter)
