"""Labels given by annotators, and what they say of the labeller. `_low` and `_high` bound a 95% interval."""

import dataframely as dy

from workscope.tables.columns import choice, fraction
from workscope.tables.vocabulary import COMPLETIONS, SIDES, USES

KINDS = ("human", "model", "truth")
TARGETS = (*SIDES, "completion", "use")
NOT_FULL = "not_full"
"""What `completed` false says: none, partial or unobservable."""
GIVEN_COMPLETIONS = (*COMPLETIONS, NOT_FULL)
STRATA = ("near_threshold", "other")

LABELLER, EACH_OTHER = "labeller", "each other"
EVERYONE = {"human": "all people", "model": "all models", "truth": "all truth"}
CORRECTION = "correction"
"""The `labelled_by` of a conversation that a person resolved."""


def _number(description: str | None = None) -> dy.Float64:
    return dy.Float64(nullable=True, description=description)


def _side() -> dy.List:
    match = dy.Struct({"iwa_id": dy.String(), "scope": dy.Int8(nullable=True, min=0, max=5)})
    return dy.List(match, nullable=True, description="Null where not answered, and empty for no match.")


def _note() -> dy.String:
    return dy.String(nullable=True, description="Why a figure is blank, or should be read with care.")


class Answers(dy.Schema):
    """Stored in format 1: one row per conversation and annotator."""

    conversation_id = dy.String(primary_key=True)
    annotator = dy.String(primary_key=True)
    content_hash = dy.String(description="An answer counts only while the conversation's hash is the same.")
    kind = choice(KINDS)
    state = choice(("draft", "done", "skipped"))
    user = _side()
    ai = _side()
    completion = choice(GIVEN_COMPLETIONS, nullable=True)
    use = choice(USES, nullable=True)


class SamplingFrame(dy.Schema):
    """Stored in format 1: one row per conversation that the blind sample could have drawn."""

    conversation_id = dy.String(primary_key=True)
    stratum = choice(STRATA)
    lot = dy.Float64(description="A permanent random number. A stratum's lowest lots are its sample.")
    position = dy.Int64(nullable=True, description="The order in which the drawn ones are shown, from 1.")
    probability = fraction()


class Agreement(dy.Schema):
    """One row per target, level and pair of raters, over the labelled conversations that both have."""

    target = choice(TARGETS)
    level = choice(("iwa", "gwa"), nullable=True)
    annotator = dy.String(description="A name, or `all people`, `all models` or `all truth` with every pair pooled.")
    against = dy.String(description="`labeller`, another annotator, or `each other`.")
    kind = choice(KINDS)
    n = dy.Int64(min=1, description="Conversations.")
    kappa = _number("Cohen's. A side pools every conversation and activity; completion is full against the rest.")
    kappa_low = _number()
    kappa_high = _number()
    overall = dy.Bool(description="The row sums up all the annotators of its kind.")
    pairs = dy.Int64(min=1, description="Pairs of ratings.")
    fleiss_kappa = _number("Where `against` is `each other`.")
    fleiss_kappa_low = _number()
    fleiss_kappa_high = _number()
    precision = _number("Of the matches (or the `full`) that `against` gave, the share that the annotator gave too.")
    precision_low = _number()
    precision_high = _number()
    recall = _number("Of those that the annotator gave, the share that `against` gave too.")
    recall_low = _number()
    recall_high = _number()
    f1 = _number()
    f1_low = _number()
    f1_high = _number()
    accuracy = _number("For completion and use: how often the two say the same.")
    accuracy_low = _number()
    accuracy_high = _number()
    always_full = _number("The accuracy of always answering `full`.")
    scope_pairs = dy.Int64(nullable=True, description="Matches that both gave, with a scope.")
    scope_error = _number("Mean absolute difference, on the scale of 0 to 5.")
    scope_error_low = _number()
    scope_error_high = _number()
    scope_agreement = _number("How often the two agree on `moderate or above`.")
    scope_agreement_low = _number()
    scope_agreement_high = _number()
    scope_kappa = _number("Cohen's kappa on `moderate or above`.")
    scope_kappa_low = _number()
    scope_kappa_high = _number()
    paper_kappa_min = _number("The range among the paper's three people, second-hand and not like for like.")
    paper_kappa_max = _number()
    paper_scope_error = _number()
    note = _note()


class AgreementByTurns(dy.Schema):
    """One row per kind of annotator and range of user turns: agreement with the labeller on completion."""

    kind = choice(KINDS, primary_key=True)
    user_turns = dy.String(primary_key=True)
    n = dy.Int64(min=1)
    kappa = _number()
    kappa_low = _number()
    kappa_high = _number()
    accuracy = _number()
    accuracy_low = _number()
    accuracy_high = _number()
    always_full = _number()
    note = _note()


class Confusion(dy.Schema):
    """One row per cell of the confusion tables of completion and use, with a kind's annotators pooled."""

    kind = choice(KINDS, primary_key=True)
    target = choice(("completion", "use"), primary_key=True)
    given = dy.String(primary_key=True, description="The annotator's answer.")
    labeller = dy.String(primary_key=True)
    ratings = dy.Int64(min=1)


class ConfusedActivities(dy.Schema):
    """One row per activity that the labeller missed and activity that it gave instead, the commonest first."""

    kind = choice(KINDS, primary_key=True)
    side = choice(SIDES, primary_key=True)
    iwa_id = dy.String(primary_key=True)
    title = dy.String()
    labeller_iwa_id = dy.String(primary_key=True)
    labeller_title = dy.String()
    conversations = dy.Int64(min=1)


class LabellerComparison(dy.Schema):
    """One row per label set, kind of annotator and target, on the same conversations. Empty with one label set."""

    kind = choice(KINDS, primary_key=True)
    target = choice(TARGETS, primary_key=True)
    label_set = dy.String(primary_key=True)
    labeller = dy.String()
    model = dy.String()
    version = dy.String()
    active = dy.Bool()
    n = dy.Int64(nullable=True)
    kappa = _number()
    kappa_low = _number()
    kappa_high = _number()
    difference = _number("This kappa minus the active label set's, paired by conversation.")
    difference_low = _number()
    difference_high = _number()
    f1 = _number()
    scope_error = _number()
    answered = dy.Int64(min=0, description="All the conversations that this label set has answered for.")
    calls = dy.Int64(min=0)
    dollars = _number("Blank where the model's price is unknown.")
    dollars_per_1000 = _number()
    note = _note()


class BiasCorrected(dy.Schema):
    """One row per figure: the labeller's, beside the same corrected by people's labels of a random sample."""

    measure = choice(("completion", "scope", "share"))
    side = choice(SIDES, nullable=True)
    iwa_id = dy.String(nullable=True)
    title = dy.String()
    raw = fraction()
    raw_low = fraction()
    raw_high = fraction()
    corrected = fraction()
    corrected_low = fraction()
    corrected_high = fraction()
    n = dy.Int64(min=0, description="Randomly drawn conversations that people have labelled.")
    note = _note()


class BlindSample(dy.Schema):
    """One row per conversation drawn for annotators."""

    position = dy.Int64(primary_key=True)
    conversation_id = dy.String()
    stratum = choice(STRATA)
    probability = fraction()
    people = dy.Int64(min=0, description="How many have labelled it.")


class GivenLabels(dy.Schema):
    """One row per match, completion or use that an annotator gave: a label file that `workscope validate` reads."""

    conversation_id = dy.String()
    annotator = dy.String()
    kind = choice(KINDS)
    side = choice(SIDES, nullable=True)
    iwa_id = dy.String(nullable=True)
    scope = dy.Int8(nullable=True)
    completion = choice(GIVEN_COMPLETIONS, nullable=True)
    use = choice(USES, nullable=True)


PUBLISHED: dict[str, type[dy.Schema]] = {
    "agreement": Agreement,
    "agreement_by_turns": AgreementByTurns,
    "confusion": Confusion,
    "confused_activities": ConfusedActivities,
    "labeller_comparison": LabellerComparison,
    "bias_corrected": BiasCorrected,
    "blind_sample": BlindSample,
    "given_labels": GivenLabels,
}
