"""Finding the answer in a reply, and telling whether it is right. Extraction never sees the expected answer."""

import re
import unicodedata
from fractions import Fraction
from typing import Protocol

_NUMBER = re.compile(
    r"(?<![\w.])(?P<minus>(?<![\w)%] )(?<![)%])-[$€£]?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?!\d|st|nd|rd|th)"
    r"(?:/(?P<under>[1-9]\d{0,5})\b)?"
)
_MARKER = re.compile(
    r"(?:\banswer(?: is\b:?|\**\s?[:=])|final answer(?=\**$)|^#### (?=[-$\d][\d,.]*$))[\s*]*(.+)", re.I | re.M
)
_CHECKING = re.compile(r"^.{0,30}\b(check|verif)\w*\b.{0,70}:\W*$", re.I | re.M)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}")
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_CONCLUSION = re.compile(
    r"^\W*(therefore|so|thus|hence|in total|in conclusion|altogether|overall)\b|^\*\*[^*]+\.\*\*$", re.I
)
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"


class Scorer(Protocol):
    def extract(self, reply: str, asked: str) -> str | None:
        """The answer that `reply` gives. `asked` is what the user has said so far."""
        ...

    def is_right(self, answer: str, expected: str) -> bool: ...


def plain(text: str) -> str:
    """Without the LaTeX and typography in which models dress arithmetic."""
    text = re.sub(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\u00a0\u2009\u202f])(?=\d{3}\b)", ",", text)
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    text = re.sub(r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]*)\}", r"\1", text)
    return re.sub(r"\\[()\[\]]|\\left|\\right|\\(?=[$%])|\\[,;! ]", "", text)


def marked_answer(reply: str) -> str | None:
    """What the reply itself last marks as its answer."""
    # A marker that opens a list heads the working, unless the first item has a figure in bold.
    worded = [found for found in _MARKER.finditer(reply) if not _opens_list(found)]
    marked = [*_BOXED.finditer(reply), *worded]
    return max(marked, key=lambda found: found.start(1))[1].strip() if marked else None


def _opens_list(marker: re.Match[str]) -> bool:
    items = re.findall(r"\n\s*[-*•] ", marker.string[marker.start() :])
    return len(items) > 1 and "\n" in marker[0] and not any(map(numbers, _BOLD.findall(marker[1])))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.!?])\s+|\n", text) if re.search(r"\w", part)]


def without_checking(reply: str) -> str:
    """Up to where a reply that has stated its result goes on to check it."""
    for heading in _CHECKING.finditer(reply):
        if any("=" not in part and numbers(part) for part in sentences(reply[: heading.start()])[-1:]):
            return reply[: heading.start()]
    return reply


def numbers(text: str) -> list[Fraction]:
    text = re.sub(r"\\d?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    return [
        Fraction(found["digits"].replace(",", "")) / int(found["under"] or 1) * (-1 if found["minus"] else 1)
        for found in _NUMBER.finditer(text)
    ]


def as_number(text: str) -> Fraction | None:
    """The value of a text that is one number, give or take a currency or percent sign."""
    bare = plain(text).strip().lstrip("$€£").rstrip("%")
    return numbers(bare)[0] if _NUMBER.fullmatch(bare) else None


class NumericScorer:
    def extract(self, reply: str, asked: str) -> str | None:
        reply, given = plain(reply), set(numbers(plain(asked)))
        marked = marked_answer(reply) or ""
        if marked.lower().strip(" .*") in (words := _SMALL_NUMBERS.split()):
            return str(words.index(marked.lower().strip(" .*")))
        if numbers(marked):
            return str(_stated(marked, given))
        with_numbers = [sentence for sentence in sentences(without_checking(reply)) if numbers(sentence)]
        sums = [sentence.rpartition("=")[2] for sentence in with_numbers if "=" in sentence]
        if sums and not re.search("check|verif", reply, re.I):  # A result can equal a figure of the question.
            given -= set(numbers(sums[-1])[:1])
        new = [sentence for sentence in with_numbers[-6:] if set(numbers(sentence)) - given]
        # A conclusion stands against the remarks that follow it, but not against further arithmetic.
        last_sum = max((place for place, sentence in enumerate(new) if "=" in sentence), default=0)
        conclusions = [sentence for sentence in new[last_sum:] if _CONCLUSION.match(sentence)]
        closing = [sentence for sentence in with_numbers[-1:] if _CONCLUSION.match(sentence)]
        candidates = conclusions or closing or new or with_numbers
        return str(_stated(candidates[-1], given)) if candidates else None

    def is_right(self, answer: str, expected: str) -> bool:
        return numbers(plain(answer))[:1] == [as_number(expected)]


def _stated(sentence: str, given: set[Fraction]) -> Fraction:
    """A sentence's result: what is in bold or follows the last `=`, not an aside or a figure of the question."""
    without_asides = re.sub(r"\([^()]*\)", "", sentence)
    sentence = without_asides if numbers(without_asides) else sentence
    if bold := [part for part in _BOLD.findall(sentence) if numbers(part)]:
        sentence = next((part for part in bold if set(numbers(part)) - given), bold[-1])
    if "=" in sentence and (results := numbers(sentence.rpartition("=")[2])):
        return results[0]
    found = numbers(sentence)
    return next((number for number in found if number not in given), found[0])


class ExactScorer:
    """Equal but for case, spacing, a leading article and surrounding punctuation."""

    def extract(self, reply: str, asked: str) -> str | None:
        reply = plain(reply)
        if marked := marked_answer(reply):
            return marked
        if bold := _BOLD.findall(reply):
            return str(bold[-1])
        return re.split(r"\b(?:is|are|be) ", parts[-1])[-1] if (parts := sentences(reply)) else None

    def is_right(self, answer: str, expected: str) -> bool:
        return _normalised(answer) == _normalised(expected)


def _normalised(text: str) -> str:
    text = " ".join(plain(text).casefold().split()).strip(" .!,;:*`\"'“”‘’")
    return re.sub(r"^(the|an?) ", "", text)


SCORERS: dict[str, Scorer] = {"math": NumericScorer(), "exact": ExactScorer()}
