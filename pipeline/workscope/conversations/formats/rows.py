"""Tables with a row for each message, or for each prompt and its response. The consumer Copilot CSV is one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from workscope.conversations.files.json_records import Record
from workscope.conversations.formats.fields import DETAILS, Layout
from workscope.conversations.formats.messages import UNKNOWN_SPEAKER, text_of
from workscope.conversations.formats.reader import Fields, Item
from workscope.conversations.names import find_fields, role_of, squeezed
from workscope.conversations.records import NO_PROMPT, BadFile, BadRecord, Conversation, Rejection
from workscope.conversations.tabular.table import listed
from workscope.conversations.values import Values, is_stars, person, plain

COPILOT_HEADERS = {"conversation", "time", "author", "message"}
NO_ID = {"n/a", "#n/a", "null", "nan", "\\n", "-"}
UNTITLED_GAP_MICROSECONDS = 30 * 60 * 10**6


class Row(NamedTuple):
    position: int
    fields: Fields
    messages: list[tuple[str, str]]
    time: int | None
    turn: float | None


class RowReader:
    def __init__(self, headers: Sequence[str], values: Values) -> None:
        self._headers, self._values = headers, values
        self._found = _columns(headers, dict(values.settings.columns.items()))
        self._is_copilot = set(map(squeezed, headers)) == COPILOT_HEADERS
        self._per_message = "text" in self._found
        # Instruction datasets keep the text to work on apart from the request.
        is_instruction = squeezed(self._found.get("prompt", "")) == "instruction"
        self._material = [name for name in headers if is_instruction and squeezed(name) in ("input", "context")]
        self.name = "a row per message" if self._per_message else "a row per prompt"
        if self._is_copilot:
            self.name = "consumer Copilot"

    def read(self, records: Callable[[], Iterator[Record]]) -> Iterator[Item]:
        """In two passes. The first counts each conversation's rows, so that the second holds only unfinished ones."""
        expected = self._survey(records())
        layout = Layout(self._headers, self._found, scale_ruled_out=True)
        waiting: dict[str | None, list[Row]] = {}
        for position, fields in records():
            if isinstance(fields, Rejection):
                yield fields
                continue
            key = self._key(fields)
            rows = waiting.setdefault(key, [])
            try:
                rows.append(self._row(position, fields))
            except BadRecord as error:
                yield Rejection(position, str(error))
            except (AttributeError, TypeError):
                yield Rejection(position, "its text is neither a string nor a list of parts")
            expected[key] -= 1
            if key is None or expected[key] <= 0:
                del waiting[key], expected[key]
                yield from self._conversations(rows, layout)
        for rows in waiting.values():  # The file has changed between the passes.
            yield from self._conversations(rows, layout)

    def _key(self, fields: Fields) -> str | None:
        key = plain(fields.get(self._found.get("id", "")))
        if self._is_copilot:
            return key or ""
        return None if key is None or key.lower() in NO_ID else key

    def _survey(self, records: Iterator[Record]) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        scale = replied = False
        for _, fields in records:
            if not isinstance(fields, Rejection):
                counts[self._key(fields)] += 1
                scale = scale or is_stars(fields.get(self._found.get("feedback", "")))
                replied = replied or role_of(plain(fields.get(self._found.get("role", ""))) or "") == "assistant"
        if replied and squeezed(self._found["id"]) in ("id", "uuid") and len(counts) == counts.total() > 1:
            raise BadFile(
                f"has a different {self._found['id']} on every row, so that column does not tell the conversations "
                f"apart. Add --column id=HEADER. {listed(self._headers)}"
            )
        if scale:
            header = self._found.pop("feedback")
            self._values.warn(f"The column {header} holds a scale and not thumbs, so it was kept as a slice")
        return counts

    def _row(self, position: int, fields: Fields) -> Row:
        def cell(field: str) -> Any:
            return fields.get(self._found.get(field, ""))

        if self._per_message:
            if not (role := role_of(plain(cell("role")) or "")):
                raise BadRecord(UNKNOWN_SPEAKER)
            if self._key(fields) is None:
                raise BadRecord("it has no conversation id")
            messages = [(role, text_of(cell("text")))]
        else:
            prompt = [text_of(cell("prompt")), *(text_of(fields.get(header)) for header in self._material)]
            messages = [("user", "\n\n".join(filter(None, prompt))), ("assistant", text_of(cell("response")))]
        turn = plain(cell("turn")) or ""
        messages = [(role, text) for role, text in messages if role != "other" and text.strip()]
        number = float(turn.replace(",", ".")) if re.fullmatch(r"[0-9]+(?:[.,][0-9]+)?", turn) else None
        return Row(position, fields, messages, self._values.time(cell("timestamp")), number)

    def _conversations(self, rows: list[Row], layout: Layout) -> Iterator[Item]:
        for group in self._split(self._in_order(rows)):
            conversation = Conversation(positions=sorted(row.position for row in group))
            conversation.timestamp = min((row.time for row in group if row.time is not None), default=None)
            seen = set()
            # Prompts first, since a reply's row may name the assistant as its user.
            for row in sorted(group, key=lambda row: not _is_prompt(row)):
                fields = dict.fromkeys(self._headers) | row.fields
                layout.describe(conversation, fields | {layout.timestamp: None}, self._values)
            for row in group:
                mark = (row.turn, row.time, *row.messages)
                if mark in seen and (row.turn is not None or (row.time or 0) % (60 * 10**6)):
                    continue  # The same row twice, as where two exports were pasted together.
                seen.add(mark)
                for role, text in row.messages:
                    conversation.say(role, text)
            if self._is_copilot:
                conversation.source_id, conversation.slices["app"] = None, "Copilot"
                conversation.key = f"{conversation.key} {conversation.timestamp}"
            conversation.windowed = bool(conversation.source_id and conversation.timestamp)
            if "user" in conversation.roles:
                yield conversation
            else:
                unread = self._per_message and bool(conversation.roles)
                yield from (Rejection(position, NO_PROMPT, unread) for position in conversation.positions)

    def _in_order(self, rows: list[Row]) -> list[Row]:
        spoken = [row for row in rows if row.messages]
        if len(spoken) < 2:
            return rows
        first, last = spoken[0], spoken[-1]
        timed = all(row.time is not None for row in spoken)
        # A prompt can share its second with the reply, so a file that runs backwards is turned round before sorting.
        backwards = timed and (first.time or 0) > (last.time or 0)
        if timed and first.time == last.time and not _is_prompt(first) and _is_prompt(last):
            backwards = self._is_copilot or len(spoken) == 2
        rows = rows[::-1] if backwards else rows
        turns = [(row.turn, row.messages[0][0]) for row in spoken]
        if all(turn is not None for turn, _ in turns) and len(set(turns)) == len(turns):
            return sorted(rows, key=lambda row: (row.turn or 0, not _is_prompt(row)))
        return sorted(rows, key=lambda row: row.time or 0) if timed else rows

    def _split(self, rows: list[Row]) -> Iterator[list[Row]]:
        """One id can stand for several conversations: another user's, or one whose turns start again."""
        by_user: dict[str | None, list[Row]] = {}
        user = None
        for row in rows:
            if _is_prompt(row) and (named := person(row.fields.get(self._found.get("user", "")))):
                user = named.casefold()
                if None in by_user:
                    by_user[user] = by_user.pop(None)
            by_user.setdefault(user, []).append(row)
        for own in by_user.values():
            group: list[Row] = []
            opening = None
            for row in own:
                if _is_prompt(row):
                    if opening and self._starts_anew(row, opening, group[-1]):
                        yield group
                        group, opening = [], None
                    opening = opening or row
                group.append(row)
            yield group

    def _starts_anew(self, prompt: Row, opening: Row, previous: Row) -> bool:
        if self._key(prompt.fields) == "":
            self._values.warn("A conversation has no title; a pause of 30 minutes was taken to end it")
            return (prompt.time or 0) - (previous.time or 0) > UNTITLED_GAP_MICROSECONDS
        return prompt.turn is not None and prompt.turn == opening.turn and prompt.messages != opening.messages


def _is_prompt(row: Row) -> bool:
    return bool(row.messages) and row.messages[0][0] == "user"


def _columns(headers: Sequence[str], mapped: dict[str, str]) -> dict[str, str]:
    """A mapping that names no column of this file is for another file."""
    present = set(map(squeezed, headers))
    mapped = {field: header for field, header in mapped.items() if squeezed(header) in present}
    by_message = find_fields(headers, mapped, ("role", "text", "turn", *DETAILS))
    by_prompt = find_fields(headers, mapped, ("prompt", "response", "turn", *DETAILS))
    if "prompt" not in by_prompt and "response" in by_prompt and "role" not in by_message:
        stand_in = by_message.get("text") or next((name for name in headers if squeezed(name) == "user"), None)
        if stand_in:
            by_prompt = find_fields(headers, mapped | {"prompt": stand_in}, ("prompt", "response", "turn", *DETAILS))
    has_messages, has_prompts = {"role", "text"} <= set(by_message), {"prompt", "response"} <= set(by_prompt)
    if (has_prompts and not {"role", "text"} & set(mapped)) or "prompt" in mapped:
        return by_prompt
    if has_messages and "id" in by_message:
        return by_message
    if has_messages:
        need = "which column tells the conversations apart. Add --column id=HEADER"
    elif "prompt" in by_prompt:
        need = (
            "which column holds the responses. Add --column response=HEADER; or, if there are only "
            "prompts, --column prompt=HEADER"
        )
    else:
        need = (
            "which columns hold the conversations. For a row per prompt, add --column prompt=HEADER "
            "--column response=HEADER; for a row per message, --column id=HEADER --column role=HEADER "
            "--column text=HEADER"
        )
    raise BadFile(f"is not in a known format, and does not show {need}. {listed(headers)}")
