"""Replacing personal data and secrets by placeholders, while leaving code and figures alone."""

import ipaddress
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl


class Rule(NamedTuple):
    placeholder: str
    hint: str
    """A cheap expression, valid in Rust and Python, without which `pattern` is not tried."""
    pattern: re.Pattern[str]
    """Where it has a group `it`, only that is replaced."""
    confirm: Callable[[str], bool] | None = None

    def apply(self, text: str) -> str:
        return self.pattern.sub(self._substitute, text)

    def _substitute(self, match: re.Match[str]) -> str:
        group = "it" if "it" in self.pattern.groupindex else 0
        if self.confirm and not self.confirm(match[group]):
            return match[0]
        text = match.string
        return text[match.start() : match.start(group)] + self.placeholder + text[match.end(group) : match.end()]


def _digits(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def _passes_luhn(text: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(_digits(text))))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0


def _is_iban(text: str) -> bool:
    """By its check digits; or by its look, since a mistyped account number is still someone's."""
    compact = text.replace(" ", "")
    checked = int("".join(str(int(sign, 36)) for sign in compact[4:] + compact[:4])) % 97 == 1
    return len(compact) >= 15 and (checked or (" " in text and len(_digits(text)) >= 12))


def _is_phone(text: str) -> bool:
    return 8 <= len(_digits(text)) <= 15 and not re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?: 000)+", text)


def _is_host_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    if address.version == 6 and (len(re.findall(r"\w+", text)) < 2 or not re.search(r"(?=[a-fA-F]*\d)\w{4}", text)):
        return False  # a[1::2], Face::add
    return not (address.is_loopback or address.is_unspecified or text.startswith("255."))


def _is_literal_secret(text: str) -> bool:
    """Not the variable, call or type that code puts after `password =`."""
    if text[0] in "\"'":
        return not re.match(r".[$<{%\[]", text)
    return bool(re.search(r"\d|[A-Za-z][!@#]", text)) and not re.search(r"^[$<{%]|[(\[]|^[\d.]{1,5}$", text)


def _rule(placeholder: str, hint: str, pattern: str, confirm: Callable[[str], bool] | None = None) -> Rule:
    return Rule(placeholder, hint, re.compile(pattern, re.ASCII), confirm)


# Words are ASCII here, so that a number is found in the midst of Chinese or Japanese text.
_START = r"(?<![\w])(?<!\d[.,-])"
_END = r"(?![\w]|[.,-]\d)"
_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0400-\u04ff"
_MAILBOX = rf"(?:[{_LETTER}_.+-]++|%(?!40))++"
_SITE_ENDING = r"(?:com|org|net|edu|gov|io|uk|de|cn)"
_URL_PATH = r"(?P<it>[/?#](?:[^\s<>\"'`()\[\]\u3000-\u303f\uff00-\uffef]|\([^\s()]{0,200}\))+(?<![.,;:!?*]))"
_TOKEN_START = r"(?:sk-|[sr]k_live_|[sr]k_test_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|AIza|ya29\.)"
_PASSWORD = r"passw(?:or)?d"
_SECRET_NAME = rf"(?:{_PASSWORD}|passwort|pwd|secret|token|(?:api|access|account|secret|private)[ _-]?key)"
_PHONE_NAME = r"(?:phone|tel|telefon|mobile|cell|fax|whatsapp|call me|call us)"
_CJK_PHONE_NAME = r"(?:电话|電話|手机|手機|携帯|전화)"
_ID_NAME = r"(?:ssn|social security|passport|national id|tax id|aadhaar|driver'?s licen[cs]e)"
_BANK_NAME = r"(?:account (?:number|no)|acct|bank account|routing|sort code)"
_LINK = r"(?:[ .:#=\"']|number|no\b|is\b|at\b|on\b){1,8}"

BUILT_IN = (
    _rule(
        "[secret]",
        "PRIVATE KEY",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)",
    ),
    _rule("[secret]", r"://[^ \n/@:]*:[^ \n/@]+@", r"://(?P<it>[^\s/@:]{0,200}:[^\s/@]{1,200})@"),
    _rule(
        "/[path]",
        r"://|www\.",
        r"(?:://|www\.)(?:\[secret\]@)?[\w.:@-]{1,255}+" + _URL_PATH,
    ),
    _rule(
        "/[path]",
        rf"\.{_SITE_ENDING}/",
        rf"(?<![\w.@/-])(?:[\w-]{{1,63}}\.){{2,6}}{_SITE_ENDING}(?=/){_URL_PATH}",
    ),
    _rule(
        "[email]",
        r"@[^ \n@]+\.|%40",
        rf"(?<![{_LETTER}_.%+-]){_MAILBOX}(?:'{_MAILBOX})?(?:@|%40)(?!\dx\.)"
        rf"(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}(?![\w(])",
    ),
    _rule(
        "[secret]",
        rf"{_TOKEN_START}[A-Za-z0-9_-]{{16}}|A[KS]IA|eyJ",
        rf"(?<![\w-])(?:{_TOKEN_START}[\w-]{{16,}}|A[KS]IA[A-Z0-9]{{16}}|eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*)",
        lambda text: bool(re.search(r"[0-9A-Z]", text)),
    ),
    _rule(
        "[secret]",
        r"(?:[Bb]earer|: Basic) [A-Za-z0-9._~+/=-]{16}",
        r"(?:[Bb]earer|: Basic) (?P<it>[\w.~+/=-]{16,})",
        lambda text: bool(re.search(r"[0-9=]", text)),
    ),
    _rule(
        "[secret]",
        rf"(?i:{_SECRET_NAME}[\"']?(?: ?[:=]| is))",
        rf"(?i){_SECRET_NAME}[\"']?(?: ?[:=] ?| is:? )"
        r"(?P<it>\"[^\"\s]{4,500}\"|'[^'\s]{4,500}'|[^\s\"',;=`]{4,500}=*(?<![.)]))",
        _is_literal_secret,
    ),
    _rule(
        "[secret]",
        rf"(?i:{_PASSWORD}[\"']? ?[:=] ?[\"'])",
        rf"(?i){_PASSWORD}[\"']? ?[:=] ?(?P<it>(?P<quote>[\"'])[^\"'\s,+)][^\"'\n]{{3,200}}(?P=quote))",
        lambda text: _is_literal_secret(text) and bool(re.search(r"\d", text)),
    ),
    _rule(
        "[secret]",
        rf"(?i:[-<]{_PASSWORD}[ >])",
        rf"(?i)(?:--{_PASSWORD} |<{_PASSWORD}>)(?P<it>[^\s<-][^\s<]{{3,200}})",
        _is_literal_secret,
    ),
    _rule("[bank account]", r"[a-z]{2}[0-9]{2}[a-z0-9]{4}[0-9]{7}", r"\b[a-z]{2}\d\d[a-z0-9]{4}\d{7,22}\b", _is_iban),
    _rule(
        "[bank account]",
        r"[A-Z]{2}[0-9]{2} ?[A-Z0-9]{4} ?[A-Z0-9]{4}",
        r"\b[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: (?=[A-Z]*\d)[A-Z0-9]{1,3})?)\b",
        _is_iban,
    ),
    _rule(
        "[card]",
        r"[0-9]{4}[ -]?[0-9]{4}[ -]?[0-9]{2}[ -]?[0-9]{2}[ -]?[0-9]{2}",
        rf"{_START}(?:(?:[3-6]\d|2[2-7])\d\d([ -]?)\d{{4}}\1\d{{4}}\1\d{{4}}|3\d{{3}}([ -]?)\d{{6}}\2\d{{4,5}}){_END}",
        _passes_luhn,
    ),
    _rule(
        "[bank account]",
        rf"(?i:{_BANK_NAME})[^0-9\n]{{1,30}}[0-9]",
        rf"(?i)\b{_BANK_NAME}{_LINK}(?P<it>\d(?:[ -]?\d){{5,19}}){_END}",
    ),
    _rule(
        "[national id]",
        rf"(?i:{_ID_NAME})[^0-9\n]{{1,30}}[0-9]",
        rf"(?i)\b{_ID_NAME}{_LINK}(?P<it>[A-Z]{{0,2}}\d(?:[ -]?\d){{5,17}}[A-Z]?){_END}",
    ),
    _rule(
        "[national id]",
        r"[0-9]{3}-[0-9]{2}-[0-9]{4}|[A-Z]{2} ?[0-9]{2} ?[0-9]{2} ?[0-9]{2} ?[A-D]|[0-9]\.[0-9]{3}-[0-9]{2}|[0-9]{17}",
        rf"{_START}(?:\d{{3}}-\d\d-\d{{4}}|[A-Z]{{2}} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d"
        rf"|[1-8]\d{{5}}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{{4}}[\dX]){_END}",
    ),
    _rule(
        "[ip address]",
        r"[0-9]\.[0-9]{1,3}\.[0-9]{1,3}\.[0-9]",
        r"(?=\d)(?<![\w.])(?<![Vv]ersion[ =:])(?<![Vv]ersion: )(?<!==)(?<![Ss]ection )"
        r"\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)",
        _is_host_address,
    ),
    _rule(
        "[ip address]",
        r"[0-9a-fA-F]::[0-9a-fA-F]|(?::[0-9a-fA-F]{1,4}){7}",
        r"(?<![\w:])[0-9a-fA-F]{4}(?::[0-9a-fA-F]{0,4}){2,7}(?![\w:])",
        _is_host_address,
    ),
    _rule(
        "[phone]",
        r"\+[0-9][0-9 ().-]{7}",
        rf"\+(?<![\w)+]\+)[1-9]\d{{0,14}}+(?:[ .-]?\(\d{{1,4}}\) ?\d{{1,8}})?(?:[ .-]\d{{1,10}}){{0,5}}{_END}",
        _is_phone,
    ),
    _rule(
        "[phone]",
        r"[0-9]{3}[ .-][0-9]{4}|0[0-9]{2,4}[ /-][0-9]{3}|0[0-9](?:[ .][0-9]{2}){4}|0[0-9]\)? [0-9]{4}",
        rf"(?=[\d(]){_START}(?:(?:1[ .-])?(?:\(\d{{3}}\) ?\d{{3}}[ .-]|[2-9]\d\d([.-])\d{{3}}\1)\d{{4}}"
        r"|(?<!\d )(?:[2-9]\d\d [2-9]\d\d \d{4}|\(?0[1-9]\d{0,3}\)?[ -]\d{3,4}[ -]\d{3,4}|0[1-9]\d{1,3}[ /-]\d{6,8}"
        rf"|0[1-9](?:[ .]\d\d){{4}})(?! \d)){_END}",
        lambda text: len(_digits(text)) >= 10,
    ),
    _rule(
        "[phone]",
        rf"(?i:{_PHONE_NAME})[^0-9\n]{{1,20}}[0-9][0-9 ().-]{{6}}",
        rf"(?i)\b{_PHONE_NAME}{_LINK}(?P<it>(?!\d{{4}}-\d\d-\d\d\b)\(?\d(?:[ ()-]{{0,2}}\d){{6,14}}){_END}",
    ),
    _rule("[phone]", _CJK_PHONE_NAME, rf"{_CJK_PHONE_NAME}[^\w\n]{{0,6}}(?P<it>\d(?:[ -]?\d){{7,12}}){_END}"),
)
_HINTS = tuple(re.compile(rule.hint) for rule in BUILT_IN)
_RUST_HINTS = [rule.hint.replace("(?i:", "(?i-u:") for rule in BUILT_IN]  # Unicode case folding is slow.
_ANY_HINT = "|".join(_RUST_HINTS)
OWN_PLACEHOLDER = "[redacted]"


class Redacted(NamedTuple):
    texts: list[str]
    column: pl.Series


class Redactor:
    """The study's own `patterns`, then the built-in rules."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._own = [re.compile(pattern) for pattern in patterns]
        self.has_own_patterns = bool(patterns)

    def text(self, text: str) -> str:
        text = original = self.own_patterns(text)
        for rule, hint in zip(BUILT_IN, _HINTS, strict=True):
            if hint.search(original):
                text = rule.apply(text)
        return text

    def own_patterns(self, text: str) -> str:
        for pattern in self._own:
            text = pattern.sub(lambda match: match[0] and OWN_PLACEHOLDER, text)
        return text

    def column(self, texts: pl.Series) -> pl.Series:
        """`text` for every value, many times faster: Rust finds the few values that Python has to look at."""
        if self._own:
            texts = pl.Series(texts.name, [text and self.own_patterns(text) for text in texts], pl.String)
        return _with_changes(texts, _changes(texts))

    def strings(self, texts: list[str]) -> Redacted:
        """As `column`, for a caller that has a list and needs both forms."""
        texts = list(map(self.own_patterns, texts) if self._own else texts)
        column = pl.Series(texts, dtype=pl.String)
        changes = _changes(column)
        for place, text in changes.items():
            texts[place] = text
        return Redacted(texts, _with_changes(column, changes))


def _changes(texts: pl.Series) -> dict[int, str]:
    suspects = texts.str.contains(_ANY_HINT).arg_true()
    changes: dict[int, str] = {}
    if suspects.is_empty():
        return changes
    hinted = pl.DataFrame({"text": texts.gather(suspects)}).select(
        pl.col("text").str.contains(hint).alias(str(number)) for number, hint in enumerate(_RUST_HINTS)
    )
    for rule, hits in zip(BUILT_IN, hinted, strict=True):
        places = suspects.filter(hits)
        for place, text in zip(places.to_list(), texts.gather(places).to_list(), strict=True):
            changes[place] = rule.apply(changes.get(place, text))
    return changes


def _with_changes(texts: pl.Series, changes: dict[int, str]) -> pl.Series:
    places = sorted(changes)
    return texts.clone().scatter(places, [changes[place] for place in places]) if changes else texts
