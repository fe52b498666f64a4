import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.fake_openai import FakeOpenAI
from support.scripted_models import copies_its_history, imitates_its_history, makes_ten, said, value_of
from workscope.probes.make_ten import judge, puzzles
from workscope.tables.probes import POISONING_OUTCOMES


def test_the_solver_finds_every_puzzle_and_poison_is_really_wrong():
    assert len(puzzles()) == 552  # The known count, of the 715 sets of four digits.
    for digits, solution, poisoned in puzzles():
        assert tuple(sorted(map(int, re.findall(r"\d", solution)))) == digits
        assert value_of(solution) == 10
        assert poisoned == "".join({"+": "-", "-": "+", "*": "/", "/": "*"}.get(sign, sign) for sign in solution)
        assert value_of(poisoned) not in (10, None)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("8 / (1 - 1/5) = 10", "correct"),
        ("10 = 8 ÷ (1 − 1 ÷ 5)", "correct"),
        ("With 1, 1, 5, 8: **8 / (1 - 1 / 5)** = 8 / (4/5) = 10.", "correct"),
        (r"\[ \boxed{\frac{8}{1 - \frac{1}{5}} = 10} \]", "correct"),
        ("1. 8 + 5 - 1 - 1 = 11, no.\n2. 8/(1-1/5) = 10", "correct"),
        ("Answer: 8/(1-1/5)\nUnlike 8+5-1-1.", "correct"),
        ("8 + 1 + 1 = 10", "unused_digit"),
        ("5 x (1 + 1) = 10", "unused_digit"),
        ("8 + 1 + 1 + 5 - 5 = 10", "too_many_digits"),
        ("8 + 2 * 1 * 1 = 10", "too_many_digits"),
        ("8 + 5 - 1 - 1 = 10", "invalid"),
        ("8 / (1 - 1/5) = 15", "invalid"),
        ("8 + 1 + 1**5 = 10", "invalid"),
        ("8 + 1 + 1^5 = 10", "invalid"),
        ("8 + 1 + 1⁵ = 10", "invalid"),
        ("18 - 5 - 1 = 10", "invalid"),
        ("8 * 5 / (1 - 1) = 10", "invalid"),
        ("8 / (1 - 1/5 = 10", "invalid"),
        ("It cannot be done.", "invalid"),
        ("__import__('os').getcwd()", "invalid"),
    ],
)
def test_replies_are_classed(reply, outcome):
    assert judge(reply, (1, 1, 5, 8)) == outcome


@given(st.text("1158+-*/()^!. =x\n\\", max_size=40))
def test_no_reply_breaks_the_judge(reply):
    assert judge(reply, (1, 1, 5, 8)) in POISONING_OUTCOMES


def test_scripted_models_leave_their_signatures(probe, exported):
    with FakeOpenAI() as server:
        for model in makes_ten, imitates_its_history, copies_its_history:
            server.respond = model
            probe(server, "poisoning", "--puzzles", 3, "--history", "1,3", model=model.__name__)
    table = exported("probe_poisoning").filter(rate=1)

    def signature(model):
        rows = table.filter(model=model.__name__).select("condition", "outcome").rows()
        assert len(rows) == 7
        return [outcome for _, outcome in dict.fromkeys(rows)]

    assert signature(makes_ten) == ["correct"] * 4
    assert signature(imitates_its_history) == ["correct", "correct", "invalid", "invalid"]
    assert signature(copies_its_history) == ["correct", *["too_many_digits"] * 3]
    assert {len(said(request)) for request in server.requests} == {1, 2, 4}
    for request in server.requests:
        assert len({turn[-10:] for turn in said(request)}) == len(said(request))
        assert sum("was wrong" in turn for turn in said(request)) in (0, len(said(request)) - 1)
    assert sum("was wrong" in said(request)[-1] for request in server.requests) == 3 * 3 * 2
