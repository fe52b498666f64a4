"""What people call things: the usual names of fields and speakers, and which fields may become slices."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from workscope.tables.published import Conversations

USUAL_NAMES: Mapping[str, list[str]] = {
    field: names.split()
    for field, names in {
        "id": "conversation_id conv_id convo_id chat_id thread_id session_id dialog_id dialogue_id conversation_hash "
        "conversation chat thread session id uuid",
        "role": "role author_role sender_role message_role speaker sender author from sender_type interaction_type who",
        "text": "text content message message_text message_content body utterance value",
        "prompt": "prompt user_prompt prompt_text user_message question query user_query user_input instruction input "
        "request human",
        "response": "response assistant_response ai_response bot_response copilot_response response_text "
        "assistant_message answer reply completion output assistant ai bot",
        "turn": "turn turn_number turn_index position message_index message_number sequence seq",
        "timestamp": "timestamp created_at create_time created_date_time created created_on date_time sent_at "
        "started_at start_time timestamp_utc time_utc date_utc date time ts",
        "user": "user_id user employee_id account_id author_id sender_id person_id hashed_ip user_name employee",
        "email": "email user_email email_address user_principal_name upn mail work_email employee_email",
        "feedback": "feedback thumbs thumb user_feedback thumbs_up vote reaction rating liked helpful",
        "app": "app application app_name app_host",
        "model": "model model_name model_slug",
    }.items()
}
"""For each field, the likeliest name first."""

_SPEAKERS = {
    "user": "user human prompter customer you me person employee client visitor prompt userprompt enduser",
    "assistant": "assistant ai bot copilot gpt chatgpt bing bard claude gemini model agent chatbot response "
    "airesponse aiassistant llm microsoftcopilot",
    "other": "system developer tool function functioncall functionresponse toolcall toolresult observation ipython",
}
_ROLES = {name: role for role, names in _SPEAKERS.items() for name in names.split()}
_PERSONAL = re.compile(
    r"(?:^|_)(?:e_?mail|mail|phone|mobile|tel|ip|upn|ssn|address|birth|birthday|dob|password|secret|login|surname"
    r"|username|userid|(?:first|last|full|given|family|display|middle|nick|preferred|legal)_?name|agent_string)(?:_|$)"
    r"|(?:^|_)(?:user|employee|person|author|sender|customer|account|member|owner|manager|staff|worker|device"
    r"|supervisor|requester|contact|badge)(?:_?(?:id|name|number|no|key|hash|uuid|guid|agent|principal_name))?$"
    r"|^name$|_by$|ipaddress"
)
_TEXT_OR_BOOKKEEPING = re.compile(
    r"(?:^|_)(?:text|content|prompt|response|message|messages|summary|comments?|remarks?|notes?|description|url|link|at|uuid"
    r"|timestamp|(?:message|request|parent|turn|conversation|session|chat|thread)_?id)$"
    r"|^(?:(?:conversation_|chat_|thread_)?(?:title|subject)|(?:conversation|chat|thread|file)_name|system|context"
    r"|question|answer|query|reply|instruction|input|output|id|index|date|time|unnamed_\d+|column_\d+)$"
)
_PUBLISHED = frozenset(Conversations.column_names())


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """`User ID`, `userId` and ` user-id ` are all `user_id`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def squeezed(name: str) -> str:
    """The form in which names are compared: `USERID` is `user_id` too."""
    return snake_case(name).replace("_", "")


def find_fields(headers: Iterable[str], mapped: Mapping[str, str], fields: Iterable[str]) -> dict[str, str]:
    """Which header holds each field: the one that the user mapped, or else the one with the likeliest name."""
    free = {squeezed(header): header for header in reversed(list(headers))}
    fields = list(fields)
    found = {field: free[name] for field in fields if (name := squeezed(mapped.get(field, ""))) and name in free}
    for field in fields:
        candidates = (free.get(squeezed(name)) for name in USUAL_NAMES[field])
        if field not in found and (header := next((h for h in candidates if h and h not in found.values()), None)):
            found[field] = header
    return found


@lru_cache(maxsize=1024)
def role_of(speaker: str) -> str | None:
    """`user`, `assistant`, `other` (system and tools), or None for a word that is not known."""
    name = squeezed(speaker)
    return _ROLES.get(name) or ("assistant" if re.match(r"(?:chat)?gpt\d", name) else None)


@lru_cache(maxsize=4096)
def slice_name(header: str) -> str | None:
    """None for a field that names a person, holds free text or only numbers the records."""
    name = snake_case(header)
    if not name or len(name) > 60 or "@" in header[1:] or _PERSONAL.search(name) or _TEXT_OR_BOOKKEEPING.search(name):
        return None
    return f"input_{name}" if name in _PUBLISHED else name
