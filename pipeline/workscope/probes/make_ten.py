"""Make-ten: solving it exactly, and judging a reply. Nothing that a model writes is ever executed."""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

from workscope.probes.scorers import marked_answer, plain

TARGET = 10
LONGEST_EXPRESSION, LONGEST_CHAIN = 200, 10
Digits = tuple[int, ...]

_OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SWAPS = str.maketrans("+-*/", "-+/*")
_SIGNS = str.maketrans("×·∗÷⁄–[]{}", "***//-()()")
# Forbidden signs belong to an expression too, so that it is judged whole.
_EQUATION = re.compile(r"(?:[0-9=()+\-*/^!√% \t]|\.(?=[0-9]))+")


class Puzzle(NamedTuple):
    digits: Digits
    solution: str
    poisoned: str
    """The solution with + and -, * and / swapped. It has a value, and that is not ten."""


@cache
def puzzles() -> tuple[Puzzle, ...]:
    """Every set of four digits that makes ten."""
    return tuple(filter(None, map(solve, combinations_with_replacement(range(10), 4))))


def solve(digits: Digits) -> Puzzle | None:
    for left, right in _splits(digits):
        for a, a_text in _values(left).items():
            needs = [("+", TARGET - a), ("-", a - TARGET), *([("*", TARGET / a), ("/", a / TARGET)] if a else [])]
            for sign, needed in needs:
                if b_text := _values(right).get(needed):
                    solution = f"{a_text} {sign} {b_text}"
                    poisoned = solution.translate(_SWAPS)
                    if evaluate(poisoned) not in (TARGET, None):
                        return Puzzle(digits, solution, poisoned)
    return None


def _splits(digits: Digits) -> Iterator[tuple[Digits, Digits]]:
    for size in range(len(digits) - 1, 0, -1):
        for chosen in combinations(range(len(digits)), size):
            yield tuple(digits[i] for i in chosen), tuple(d for i, d in enumerate(digits) if i not in chosen)


@cache
def _values(digits: Digits) -> dict[Fraction, str]:
    """Every value that these digits make, each with one way to make it."""
    if len(digits) == 1:
        return {Fraction(digits[0]): str(digits[0])}
    made: dict[Fraction, str] = {}
    for left, right in _splits(digits):
        for a, a_text in _values(left).items():
            for b, b_text in _values(right).items():
                for sign, value in [("+", a + b), ("-", a - b), ("*", a * b), *([("/", a / b)] if b else [])]:
                    made.setdefault(value, f"({a_text} {sign} {b_text})")
    return made


def evaluate(expression: str) -> Fraction | None:
    """None unless it is arithmetic on single digits with + - * / and brackets, and has a value."""
    if len(expression) > LONGEST_EXPRESSION or re.search(r"[^0-9()+\-*/ \t]|[0-9]{2}", expression):
        return None
    spelled_out = re.sub(r"(?<=[0-9)])\s*(?=\()|(?<=\))\s*(?=[0-9])", "*", expression.strip())
    try:
        return _value(ast.parse(spelled_out, mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int(digit)):
            return Fraction(digit)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATIONS:
            return _OPERATIONS[type(sign)](_value(left), _value(right))
    raise ValueError("not an operation of the puzzle")


def judge(reply: str, digits: Digits) -> str:
    """One of `POISONING_OUTCOMES`. A digit that was not given outranks a missing one, which outranks the value."""
    equation = find_equation(reply)
    if equation is None:
        return "invalid"
    expression, *rest = equation.split("=")
    used, given = Counter(map(int, re.findall("[0-9]", expression))), Counter(digits)
    if used - given:
        return "too_many_digits"
    if given - used:
        return "unused_digit"
    claims_another = any(int(side) != TARGET for side in rest if re.fullmatch(r" *-?[0-9]{1,9} *", side))
    return "correct" if evaluate(expression) == TARGET and not claims_another else "invalid"


def find_equation(reply: str) -> str | None:
    """The one marked as the answer; or else the last of full length, since working often follows it."""
    text = re.sub(r"\\(?:times|cdot)", "*", plain(reply.replace("²", "^2").replace("³", "^3"))).replace("\\div", "/")
    for _ in range(3):
        text = re.sub(r"\\d?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
    found = _equations(marked_answer(text) or "") or _equations(text)
    return max(reversed(found), key=lambda one: min(len(re.findall("[0-9]+", one.split("=")[0])), 4), default=None)


def _equations(text: str) -> list[str]:
    """Each expression, with whatever it is then said to equal."""
    text = re.sub(r"(?m)^[ \t]*(?:[-*]|[0-9]+[.)]) |\\boxed", "", text).replace("\\*", "*").translate(_SIGNS)
    text = re.sub(r"(?<=[0-9)]) ?[xX] ?(?=[0-9(])", "*", text)
    return [
        "=".join(sides[place : place + LONGEST_CHAIN])
        for sides in ([_trimmed(side) for side in chain.split("=")] for chain in _EQUATION.findall(text))
        for place, side in enumerate(sides)
        if re.search(r"[0-9][ )!]*[-+*/^%(][ (*√-]*[0-9]", side)
    ]


def _trimmed(candidate: str) -> str:
    """Without Markdown's asterisks, or a bracket that belongs to the surrounding sentence."""
    candidate = candidate.lstrip(" \t*!)").rstrip(" \t*(-")
    return candidate.removeprefix("(") if "(" not in candidate[1:] and ")" not in candidate else candidate
