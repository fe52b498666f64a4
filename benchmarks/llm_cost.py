"""Calls and cost of the LLM labellers on the 285 WildChat conversations, by counted tokens at list prices.

    uv run --with bpe-openai benchmarks/llm_cost.py

The real labellers call a loopback server that counts tokens with o200k_base, caches a repeated prefix of 1,024 tokens
or more, and gives answers of an assumed length. It needs ../shared.
"""

import os
import sys
import tempfile
from functools import lru_cache
from pathlib import Path

import bpe_openai
import polars as pl

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.fake_openai import FakeOpenAI, default_answer, text_of  # noqa: E402
from workscope.conversations.intake import take_in  # noqa: E402
from workscope.conversations.population import study_population  # noqa: E402
from workscope.labelling import estimates, registry  # noqa: E402
from workscope.llm.prices import BATCH_FACTOR, find_tariff  # noqa: E402
from workscope.llm.request import Usage  # noqa: E402
from workscope.llm.spending import spent  # noqa: E402
from workscope.llm.tokens import estimate_tokens  # noqa: E402
from workscope.study.folder import StudyFolder  # noqa: E402
from workscope.study.run_options import RunOptions  # noqa: E402
from workscope_reference.install import install_official  # noqa: E402

SHARED = ROOT.parent / "shared"
METHODS = {
    "llm": {"labelling.labeller": "llm"},
    "two-stage": {"labelling.labeller": "two-stage"},
    "two-stage, shortlist": {"labelling.labeller": "two-stage", "llm.shortlist": True},
}
REASON = "The person wanted a report for their team revised and shortened, and the assistant gave a clearer version "
REASON += "with notes on each change made."
ENCODING = bpe_openai.get_encoding("o200k_base")


@lru_cache(maxsize=256)
def count_tokens(text):
    return len(ENCODING.encode(text, disallowed_special=()))


def assumed_answer(body):
    """A reason of 25 words; for `llm` six matches; for a summary five sentences a side."""
    answer = default_answer(body)
    if "reason" in answer:
        answer["reason"] = REASON
    for side in ("user_goal", "ai_action") if "user_goal" in answer else ():
        matches = [{"activity": str(n), "scope": "moderate", "turn": 1} for n in (104, 231, 268)]
        answer[side] = matches if "reason" in answer else [answer[side][0]] * 5
    return answer


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORKSCOPE_CACHE"] = f"{folder}/cache"
        install_official(SHARED / "reference")
        costs = {}
        for number, (method, settings) in enumerate(METHODS.items()):
            study = StudyFolder.open(Path(folder) / str(number), create=True).with_settings(settings)
            costs[method] = measure(method, study)
    print(f"llm costs 1/{costs['two-stage'] / costs['llm']:.1f} of two-stage (at most 1/20 is the aim)")


def measure(method, study):
    name, options = study.settings.labelling.labeller, RunOptions(inputs=(f"{SHARED}/conversations/wildchat.jsonl",))
    take_in(study, options)
    population = study_population(study)
    foreseen = estimates.estimate(study, population, name, options)
    transcripts = list(estimates.transcripts_of(study, estimates.work_for(study, population, name, options)[1]))
    with FakeOpenAI(assumed_answer, keep_requests=name == "llm") as server:
        server.count_tokens = count_tokens
        study = study.with_settings({"llm.base_url": server.url})
        labels = list(registry.open_labeller(study, options).label(transcripts))
    assert [label.status for label in labels] == ["labelled"] * population.height
    paid, count = spent(study), len(labels)
    print(
        f"{method}: {server.calls / count:.2f} calls, {paid.input_tokens / count:,.0f} input tokens "
        f"({paid.cached_tokens / count:,.0f} cached) and {paid.output_tokens / count:,.0f} output tokens a "
        f"conversation; ${paid.dollars:.4f} for {count}; the estimate was {foreseen.dollars / paid.dollars:.2f} of that"
    )
    if name == "llm":
        texts = [text_of(body["messages"][-1]) for body in server.requests]
        ratios = pl.Series([estimate_tokens(text) / count_tokens(text) for text in texts])
        low, median, high = (ratios.quantile(share) for share in (0.05, 0.5, 0.95))
        print(f"  estimated / counted tokens of a transcript: median {median:.2f}, 90% in {low:.2f} to {high:.2f}")
        print(f"  shortened: {sum(label.shortened for label in labels)}")
        prefix, output = paid.cached_tokens // (count - 1), paid.output_tokens // count
        tariff = find_tariff(study.settings.llm, study.settings.llm.model)
        for cached in prefix, 0:
            dollars = 100_000 * tariff.dollars(Usage(prefix + 1000, cached, 0, output))
            print(
                f"  100,000 conversations of 1,000 tokens, {cached:,} tokens cached, {output} out: "
                f"${dollars:.2f}, in batch ${dollars * BATCH_FACTOR:.2f}"
            )
    return paid.dollars


if __name__ == "__main__":
    main()
