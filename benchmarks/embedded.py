"""The embedded labeller against the labels in ../shared, and its speed against the bare encoder."""

import json
import resource
import time
from pathlib import Path

import numpy as np
import polars as pl
import py3langid
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from workscope.labelling.embedded.features import encoder_input, tokenized_turns
from workscope.labelling.embedded.labeller import embedded_labeller
from workscope.labelling.embedded.model import IWA_IDS, scope_array
from workscope.labelling.encoder import load_encoder
from workscope.labelling.labeller import Label, Match, Message, Transcript
from workscope.scoring.occupations import Weights
from workscope.tables.vocabulary import MODERATE, SIDES
from workscope_reference.edition import load_edition

SHARED = Path(__file__).resolve().parents[2] / "shared"
THRESHOLD = 0.0005


def conversations(name):
    records = map(json.loads, (SHARED / "conversations" / f"{name}.jsonl").read_bytes().splitlines())
    return [Transcript(r["id"], [Message(m["role"], m["content"]) for m in r["messages"]]) for r in records]


def model_a_labels(transcripts):
    rows = pl.read_csv(SHARED / "labels/wildchat_activities.csv").filter(annotator="model-a").drop_nulls("iwa_id")
    uses = dict(
        pl.read_csv(SHARED / "labels/wildchat_use.csv").filter(annotator="model-a")["conversation_id", "use"].rows()
    )
    return [
        Label(
            name,
            "labelled",
            "model-a",
            [Match(*row) for row in rows.filter(conversation_id=name).select("side", "iwa_id", "scope").rows()],
            use=uses[name],
        )
        for name in (transcript.conversation_id for transcript in transcripts)
    ]


def in_order(labels, transcripts):
    by_id = {label.conversation_id: label for label in labels}
    return [by_id[transcript.conversation_id] for transcript in transcripts]


def matched(labels):
    return ~np.isnan(scope_array(labels))


def kappa(ours, theirs):
    return cohen_kappa_score(np.ravel(ours), np.ravel(theirs))


def kappa_interval(ours, theirs):
    """Over resampled conversations."""
    cells = np.stack([ours & theirs, ours, theirs]).mean(axis=-1)
    both, a, b = cells[:, np.random.default_rng(0).integers(len(ours), size=(1000, len(ours)))].mean(axis=-1)
    return np.quantile((both - a * b) / ((a + b) / 2 - a * b), [0.025, 0.975])


def shares(matches):
    matches = matches[matches.any(axis=1)]
    return (matches / matches.sum(axis=1, keepdims=True)).mean(axis=0)


def activities(transcripts, labels):
    reference = model_a_labels(transcripts)
    ours, theirs = matched(labels), matched(reference)
    english = np.array([py3langid.classify(" ".join(m.text[:300] for m in t.messages))[0] == "en" for t in transcripts])
    unreadable = sum(label.status == "unreadable" for label in labels)
    print(f"WildChat: {len(labels)} conversations, {english.sum()} English, {unreadable} unreadable (as no match)")
    weights, coverages = Weights.of(load_edition("bundled")).all_tasks, []
    for index, side in enumerate(SIDES):
        a, b = ours[:, index], theirs[:, index]
        covered, wanted = shares(a) > THRESHOLD, shares(b) > THRESHOLD
        coverages.append([weights @ covered, weights @ wanted])
        low, high = kappa_interval(a, b)
        print(
            f"  {side}: kappa {kappa(a, b):.3f} ({low:.2f} to {high:.2f}), "
            f"English {kappa(a[english], b[english]):.3f}; "
            f"share distance {np.abs(shares(a) - shares(b)).sum() / 2:.3f}; covered recall "
            f"{covered[wanted].mean():.2f}, precision {wanted[covered].mean():.2f} of {wanted.sum()}"
        )
    print(f"  ranking by coverage: Spearman {spearmanr(*np.mean(coverages, axis=0))[0]:.3f}")
    a, b = (scope_array(each)[ours & theirs] for each in (labels, reference))
    print(
        f"  scope, on {len(a)} common matches: error {np.abs(a - b).mean():.2f} (always moderate: "
        f"{np.abs(MODERATE - b).mean():.2f}); kappa on moderate or above {kappa(a >= MODERATE, b >= MODERATE):.2f}"
    )
    print(f"  use: kappa {kappa([str(label.use) for label in labels], [label.use for label in reference]):.2f}")
    given = [
        (match.probability, theirs[row, SIDES.index(match.side), IWA_IDS.index(match.iwa_id)])
        for row, label in enumerate(labels)
        for match in label.matches
    ]
    bins = (
        pl.DataFrame(given, ["probability", "right"], orient="row").group_by(bin=pl.col("probability") // 0.25).mean()
    )
    print(
        "  probability against share right:",
        ", ".join(f"{p:.2f}: {right:.2f}" for _, p, right in bins.sort("bin").rows()),
    )


def completion(name):
    labels = [label for label in embedded_labeller().label(conversations(name)) if label.status == "labelled"]
    ours = pl.DataFrame(
        [(label.conversation_id, label.completion == "full") for label in labels],
        ["conversation_id", "full"],
        orient="row",
    )
    both = pl.read_csv(SHARED / f"labels/{name}_completion.csv").join(ours, on="conversation_id")
    print(
        f"{name}: {both.height} ratings by people; accuracy {(both['full'] == both['completed']).mean():.3f}, "
        f"always full {both['completed'].mean():.3f}; kappa {kappa(both['full'], both['completed']):.2f}"
    )


def speed(transcripts):
    """The best of three turns each, interleaved, so that a busy moment favours neither."""
    encoder, labeller = load_encoder(), embedded_labeller()
    sequences = encoder_input(tokenized_turns(encoder, transcripts))
    bare, whole = [], []
    for _ in range(3):
        for times, work in (
            (bare, lambda: encoder.embed_tokens(sequences)),
            (whole, lambda: list(labeller.label(transcripts))),
        ):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    print(
        f"Speed: {len(transcripts) / min(whole):.0f} conversations a second, {min(bare) / min(whole):.0%} of the bare "
        f"encoder's rate ({sum(map(len, sequences)) / min(bare):,.0f} tokens a second); "
        f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
    )


def main():
    wildchat = conversations("wildchat")
    speed(wildchat)
    activities(wildchat, in_order(embedded_labeller().label(wildchat), wildchat))
    for name in ("tulu", "oasst"):
        completion(name)


if __name__ == "__main__":
    main()
