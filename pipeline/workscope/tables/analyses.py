"""The tables derived from the scores. `_low` and `_high` bound a 95% interval, and a blank means no data."""

import dataframely as dy

from workscope.tables.columns import choice, fraction
from workscope.tables.vocabulary import SIDES


def _number(description: str | None = None) -> dy.Float64:
    return dy.Float64(nullable=True, description=description)


class WorkAreas(dy.Schema):
    """One row per Generalized Work Activity (GWA): its share on each side, beside the workforce's."""

    gwa_id = dy.String(primary_key=True)
    gwa_title = dy.String()
    share_user = fraction()
    share_user_low = fraction()
    share_user_high = fraction()
    share_ai = fraction()
    share_ai_low = fraction()
    share_ai_high = fraction()
    share_workforce = fraction()


class ActivitySides(dy.Schema):
    """One row per activity: its share as a user goal against its share as an AI action."""

    iwa_id = dy.String(primary_key=True)
    title = dy.String()
    share_user = fraction()
    share_ai = fraction()
    share_workforce = fraction()
    difference = _number("User goal minus AI action.")
    difference_low = _number()
    difference_high = _number()


class Overlap(dy.Schema):
    """One row per measure of how a conversation's two sides relate, beside the paper's figure."""

    measure = dy.String(primary_key=True)
    conversations = dy.Int64(min=0)
    value = _number()
    value_low = _number()
    value_high = _number()
    paper = _number()


class Leanings(dy.Schema):
    """One row per occupation: whether it ranks higher for assistance (user goals) or delegation (AI actions)."""

    soc_code = dy.String(primary_key=True)
    title = dy.String()
    percentile_user = _number()
    percentile_ai = _number()
    difference = _number("Percentile points, user goal minus AI action.")
    difference_low = _number()
    difference_high = _number()
    leaning = choice(("assistance", "delegation", "unclear"), nullable=True)


class Contributions(dy.Schema):
    """One row per occupation and activity. An occupation's contributions sum to its score."""

    soc_code = dy.String(primary_key=True)
    iwa_id = dy.String(primary_key=True)
    title = dy.String()
    work_share = fraction()
    covered_user = dy.Bool()
    covered_ai = dy.Bool()
    contribution_user = fraction()
    contribution_ai = fraction()
    contribution = fraction()


class CompletionByTurns(dy.Schema):
    """One row per range of user turns."""

    user_turns = dy.String(primary_key=True)
    conversations = dy.Int64(min=0)
    completion = fraction()
    completion_low = fraction()
    completion_high = fraction()
    note = dy.String(nullable=True, description="Why the row is blank.")


class CompletionFeedback(dy.Schema):
    """One row per side: the correlation, across activities, of completion with thumbs up."""

    side = choice(SIDES, primary_key=True)
    activities = dy.Int64(min=0)
    r = _number("Weighted by each activity's thumbs, or by its share in the published metrics.")
    r_low = _number()
    r_high = _number()
    paper = _number()
    note = dy.String(nullable=True, description="Why the row is blank.")


class Models(dy.Schema):
    """One row per coefficient of a least-squares model of the score, across occupations."""

    model = choice(("wage", "education"), primary_key=True)
    weighting = choice(("employment", "none"), primary_key=True)
    term = dy.String(primary_key=True)
    estimate = _number()
    estimate_low = _number()
    estimate_high = _number()
    robust_error = _number("HC3, across occupations.")
    sampling_error = _number("Across bootstrap replicates of the conversations.")
    r = _number("The weighted correlation of the score with the model's one predictor.")
    occupations = dy.Int64(min=0)
    note = dy.String(nullable=True, description="Why the row is blank.")


class EducationLevels(dy.Schema):
    """One row per typical level of education, lowest first, weighted by employment."""

    education = dy.String(primary_key=True)
    occupations = dy.Int64(min=1)
    employment = dy.Int64()
    score = fraction()
    score_low = fraction()
    score_high = fraction()


class IndexComparison(dy.Schema):
    """One row per published index: its correlation with this study's score, and with a baseline that needs no data."""

    index = dy.String(primary_key=True)
    occupations = dy.Int64(min=0)
    spearman = _number()
    spearman_low = _number()
    spearman_high = _number()
    baseline_spearman = _number("Of the index with each occupation's nonphysical share of work.")
    r = _number("Weighted by employment.")
    r_low = _number()
    r_high = _number()
    baseline_r = _number()
    note = dy.String(nullable=True, description="Why the row is blank.")


class IndexDifferences(dy.Schema):
    """One row per published index and occupation, the largest differences in percentile first."""

    index = dy.String(primary_key=True)
    soc_code = dy.String(primary_key=True)
    title = dy.String()
    index_value = _number()
    percentile_index = _number()
    percentile_study = _number()
    difference = _number("Percentile points, this study minus the index.")


class Sensitivity(dy.Schema):
    """One row per change to the method: how closely its ranking follows the study's own."""

    change = dy.String(primary_key=True)
    value = dy.String(primary_key=True)
    spearman = _number()
    top_kept = fraction()
    mean_score = fraction()
    note = dy.String(nullable=True, description="Why the row is blank.")


class Stability(dy.Schema):
    """One row per sample size: how closely a sample of that size, of like behaviour, repeats the ranking."""

    conversations = dy.Int64(primary_key=True)
    more_conversations = dy.Int64(min=0)
    spearman = _number()
    stable = dy.Bool()
