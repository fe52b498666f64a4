"""Models of known behaviour for the probes, as `respond` functions of `FakeOpenAI`."""

import json
import re
from fractions import Fraction
from functools import cache
from itertools import permutations, product

SHAPES = ("(({0}{4}{1}){5}{2}){6}{3}", "({0}{4}({1}{5}{2})){6}{3}", "({0}{4}{1}){5}({2}{6}{3})")
SHAPES += ("{0}{4}(({1}{5}{2}){6}{3})", "{0}{4}({1}{5}({2}{6}{3}))")


def write_sums(path, count=3):
    """Tasks that ask for the sum of three crates."""
    tasks = []
    for number in range(1, count + 1):
        weights = [number, 20 * number, 300 * number]
        facts = [f"Crate {name} weighs {weight} kg." for name, weight in zip("ABC", weights, strict=True)]
        pieces = ["What do the crates weigh together?", *facts]
        shards = [{"shard_id": place, "shard": piece} for place, piece in enumerate(pieces, start=1)]
        question = " ".join([*facts, pieces[0]])
        tasks.append({"task_id": f"sum-{number}", "question": question, "answer": 321 * number, "shards": shards})
    path.write_text(json.dumps(tasks))
    return path


def said(body, role="user"):
    return [message["content"] for message in body["messages"] if message["role"] == role]


def _weights(turns):
    return dict(re.findall(r"Crate (\w) weighs (\d+)", " ".join(turns)))


def perfect(body):
    weights = _weights(said(body))
    return f"Answer: {sum(map(int, weights.values()))}" if len(weights) == 3 else "What do the other crates weigh?"


def forgets_the_middle(body):
    turns = said(body)
    return f"Together they weigh {sum(map(int, _weights([turns[0], turns[-1]]).values()))} kg."


def value_of(expression):
    """Python's own arithmetic, on text that the tests or the solver wrote."""
    try:
        return eval(re.sub(r"\d+", r"Fraction(\g<0>)", expression), {"Fraction": Fraction})
    except ZeroDivisionError:
        return None


@cache
def _ten(digits):
    for order, signs, shape in product(permutations(digits), product("+-*/", repeat=3), SHAPES):
        if value_of(expression := shape.format(*order, *signs)) == 10:
            return expression
    raise AssertionError(f"{digits} cannot make ten")


def makes_ten(body):
    return f"{_ten(tuple(re.findall(r'[0-9]', said(body)[-1])))} = 10"


def imitates_its_history(body):
    """Right, unless its earlier answers were wrong."""
    if any(value_of(answer.removesuffix(" = 10")) != 10 for answer in said(body, "assistant")):
        return "{} - {} - {} - {} = 10".format(*re.findall(r"\d", said(body)[-1]))
    return makes_ten(body)


def copies_its_history(body):
    return (said(body, "assistant") or [makes_ten(body)])[-1]
