"""Studies drawn from a known truth: the paper's published metrics, with users of unequal weight and taste."""

import numpy as np
import polars as pl

from workscope.scoring.estimate import Estimate, Evidence
from workscope.scoring.metrics import metrics_from_frame
from workscope.scoring.tables import activity_table, occupation_table
from workscope.study.settings import Settings
from workscope.study.settings.scoring import Scoring
from workscope.tables.published import Conversations

HABIT = 0.2  # The chance that a conversation returns to its user's favourite activity.


def published_truth(edition):
    metrics = metrics_from_frame(edition.published_metrics, edition.activities["iwa_id"].to_list())
    return Estimate(edition, Scoring(metrics="published"), metrics)


def simulate(truth, size, seed, matches_a_side=1):
    """With one match a side, the expected shares, completion and scope are exactly the truth's."""
    random, metrics = np.random.default_rng(seed), truth.metrics
    iwa_ids = truth.edition.activities["iwa_id"]
    users = max(size // 10, 1)
    weight = random.lognormal(sigma=1, size=users)
    user = random.choice(users, size, p=weight / weight.sum())
    shares = metrics.share / metrics.share.sum(axis=1, keepdims=True)
    completion = np.nan_to_num(metrics.completion, nan=0.85)

    def draw(chances, count):
        return random.choice(len(chances), count, p=chances / chances.sum())

    # A conversation has one outcome for both sides, so it is drawn first and each activity given it.
    def given_outcome(side, full):
        chances = shares[side] * completion[side], shares[side] * (1 - completion[side])
        fresh = np.where(full, draw(chances[0], size), draw(chances[1], size))
        favourite = np.where(full, draw(chances[0], users)[user], draw(chances[1], users)[user])
        return np.where(random.random(size) < HABIT, favourite, fresh)

    full = random.random(size) < (shares * completion).sum(axis=1).mean()
    ids = pl.select(pl.format("conversation-{}", pl.int_range(size))).to_series().alias("conversation_id")
    frames = []
    for side, name in enumerate(("user", "ai")):
        for _ in range(matches_a_side):
            activity = given_outcome(side, full)
            scope = np.where(random.random(size) < np.nan_to_num(metrics.scope[side])[activity], 3, 2).astype(np.int8)
            frames.append(ids.to_frame().with_columns(side=pl.lit(name), iwa_id=iwa_ids[activity], scope=scope))
    conversations = ids.to_frame().with_columns(
        user_turns=pl.Series(random.geometric(0.5, size), dtype=pl.Int32),
        feedback=pl.Series([None, "up", "down"])[random.choice(3, size, p=[0.8, 0.14, 0.06])],
        status=pl.lit("labelled"),
        completion=pl.Series(["none", "full"])[full.astype(int)],
        use=pl.Series(["work", "personal"])[random.integers(2, size=size)],
        user_number=user,
        feedback_only=False,
    )
    matches = pl.concat(frames).unique(["conversation_id", "side", "iwa_id"], keep="first", maintain_order=True)
    conversations = pl.concat([Conversations.create_empty(), conversations], how="diagonal")
    return Evidence(conversations, matches, truth.edition, Settings(format_version=1))


def interval_coverage(edition, conversations, trials):
    """How often the 95% intervals hold the truth: for the truly covered activities' shares, for scores, for ranks."""
    truth = published_truth(edition)
    true_shares = activity_table(truth).filter("covered").select("side", "iwa_id", truth="share")
    true_scores = occupation_table(truth).select("soc_code", truth="score", true_rank="rank")
    held = []
    for seed in range(trials):
        estimate = simulate(truth, conversations, seed).overall
        shares = activity_table(estimate).join(true_shares, on=["side", "iwa_id"])
        scores = occupation_table(estimate).join(true_scores, on="soc_code")
        held.append(
            {
                "shares": shares.select(pl.col("truth").is_between("share_low", "share_high").mean()).item(),
                "scores": scores.select(pl.col("truth").is_between("score_low", "score_high").mean()).item(),
                "ranks": scores.select(pl.col("true_rank").is_between("rank_low", "rank_high").mean()).item(),
            }
        )
    return pl.DataFrame(held).mean().row(0, named=True)
