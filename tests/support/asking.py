"""Short ways to ask the model client and the labellers."""

import json

from support.fake_openai import text_of
from workscope.errors import StoppedEarly, UserError
from workscope.labelling.labeller import Message, Transcript
from workscope.llm.client import Client
from workscope.llm.request import Request
from workscope.study.run_options import RunOptions


def questions(count, start=0, **more):
    return [
        Request([{"role": "user", "content": f"Question {n}"}], "tests", owner=f"hash-{n}", tag=n, **more)
        for n in range(start, start + count)
    ]


def asked(body):
    return text_of(body["messages"][-1])


def ask(study, requests, **options):
    """The answers by tag, and what was raised after them."""
    answers = {}
    try:
        for request, answer in Client(study, RunOptions(**options)).ask(requests):
            answers[request.tag] = answer
    except (StoppedEarly, UserError) as error:
        return answers, error
    return answers, None


def transcript(name, question="Fix my letter.", reply="Here it is.", **more):
    return Transcript(name, [Message("user", question), Message("assistant", reply)], f"hash-{name}", **more)


def write_conversations(path, count, start=0):
    turns = ("user", "Please draft the notice for project {}."), ("assistant", "Here is notice {}.")
    records = (
        {"id": f"c{n}", "messages": [{"role": role, "content": text.format(n)} for role, text in turns]}
        for n in range(start, start + count)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
