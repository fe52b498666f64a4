"""The words in Microsoft's HTML bodies and Adaptive Cards."""

import html
import re
from collections.abc import Iterator
from typing import Any

from workscope.conversations.files.json_records import parse_json
from workscope.conversations.records import BadRecord

_BREAK = re.compile(r"(?i)<(?:br\s*/?|/(?:p|div|li|tr|h\d|pre))>")
_CELL_END = re.compile(r"(?i)</t[dh]>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def html_text(markup: str) -> str:
    text = _TAG.sub("", _CELL_END.sub("\t", _BREAK.sub("\n", markup)))
    return html.unescape(text).replace("\xa0", " ").strip()


def is_card(attachment: dict[str, Any]) -> bool:
    return ".card." in str(attachment.get("contentType"))


def card_text(attachments: list[dict[str, Any]]) -> str:
    """A card may be an object, or JSON in a string."""
    texts: list[str] = []
    for attachment in filter(is_card, attachments):
        card = attachment.get("content")
        try:
            texts += _texts(parse_json(card) if isinstance(card, str) else card)
        except BadRecord:
            raise BadRecord("its card is not valid JSON") from None
    return "\n".join(dict.fromkeys(texts))


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(text := node.get("text"), str) and text.strip():
            yield text
        node = [child for name, child in node.items() if name not in ("actions", "selectAction")]
    if isinstance(node, list):
        for child in node:
            yield from _texts(child)
