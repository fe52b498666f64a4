import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from support.annotated import answers_of
from support.evidence import conversation, evidence_of
from workscope.tables.columns import conform
from workscope.tables.validation import Agreement
from workscope.validation import agreement as tables
from workscope.validation.comparison import Candidate, compare
from workscope.validation.ratings import comparable
from workscope.validation.standing import doubts, why_provisional

IDS, USES = ["code", "lift", "write"], ["work", "study", "personal", "unclear"]


def agreement(conversations, answers):
    evidence = evidence_of(conversations)
    table = tables.agreement(*comparable(evidence, answers), evidence.edition.activities, evidence.settings)
    return conform(table, Agreement)


def numbered(ratings, **who):
    return [{"conversation_id": f"c{number:05d}", **who, **rating} for number, rating in enumerate(ratings)]


def one(table, **where):
    (row,) = table.filter(**where).to_dicts()
    return row


def random_ratings(seed, size=60):
    """Each rater departs from one hidden answer a third of the time."""
    hidden, own = np.random.default_rng(0), np.random.default_rng(seed)

    def pick(options):
        usual = options[hidden.integers(len(options))]
        return options[own.integers(len(options))] if own.random() < 0.33 else usual

    def matches():
        return {id: scope for id in IDS if (scope := pick([0, 0, 0, 0, 1, 2, 3, 5]))}

    return [
        {"user": matches(), "ai": matches()}
        | {"completion": pick(["full", "full", "partial", "unobservable"]), "use": pick(USES)}
        for _ in range(size)
    ]


def flattened(ratings, target, level):
    if target == "use":
        return [rating["use"] for rating in ratings]
    if target == "completion":
        return [rating["completion"] == "full" for rating in ratings]
    units = [[id] for id in IDS] if level == "iwa" else [["code", "write"], ["lift"]]
    return [any(id in rating[target] for id in unit) for rating in ratings for unit in units]


@pytest.fixture(scope="module")
def rated():
    raters = {name: random_ratings(seed) for seed, name in enumerate(["labeller", "ana", "ben", "cy", "bot"], 1)}
    answers = [
        row
        for name in ("ana", "ben", "cy", "bot")
        for row in numbered(raters[name], annotator=name, kind="model" if name == "bot" else "human")
    ]
    return raters, agreement([conversation(**rating) for rating in raters["labeller"]], answers_of(*answers))


@pytest.mark.parametrize(("target", "level"), tables.LEVELS)
def test_every_figure_matches_scikit_learn_and_statsmodels(rated, target, level):
    raters, table = rated
    table = table.filter(pl.col("level").eq_missing(level), target=target)
    flat = {name: flattened(ratings, target, level) for name, ratings in raters.items()}
    people = flat["ana"] + flat["ben"] + flat["cy"]
    for annotator, against, first, second in (
        ("ana", "labeller", flat["ana"], flat["labeller"]),
        ("ana", "ben", flat["ana"], flat["ben"]),
        ("all people", "labeller", people, flat["labeller"] * 3),
    ):
        row = one(table, annotator=annotator, against=against)
        assert (row["n"], row["kind"]) == (60, "human")
        assert row["kappa"] == pytest.approx(cohen_kappa_score(first, second))
        assert row["kappa_low"] < row["kappa"] < row["kappa_high"]
        if target != "use":
            expected = precision_recall_fscore_support(first, second, average="binary")[:3]
            assert (row["precision"], row["recall"], row["f1"]) == pytest.approx(expected)
    counts, _ = aggregate_raters(np.array([flat["ana"], flat["ben"], flat["cy"]]).T)
    pooled = one(table, against="each other")
    firsts, seconds = flat["ana"] * 2 + flat["ben"], flat["ben"] + flat["cy"] * 2
    assert pooled["kappa"] == pytest.approx(cohen_kappa_score(firsts, seconds))
    assert (pooled["fleiss_kappa"], pooled["pairs"]) == (pytest.approx(fleiss_kappa(counts)), 180)


def test_no_row_that_involves_a_model_is_reported_as_peoples(rated):
    table = rated[1]
    with_bot = (pl.col("annotator") == "bot") | (pl.col("against") == "bot")
    assert set(table.filter(with_bot)["kind"]) == {"model"}
    assert set(table.filter(~with_bot)["kind"]) == {"human"}
    assert table.filter(with_bot, target="use")["against"].to_list() == ["labeller", "ana", "ben", "cy"]


def test_scope_is_compared_on_the_matches_that_both_gave():
    said = [conversation(user={"code": 3, "write": 5}), conversation(user={"code": 2, "lift": 4})]
    given = numbered([{"user": {"code": 2, "write": 3, "lift": 0}}, {"user": {"code": 2, "lift": None}}])
    row = one(agreement(said, answers_of(*given)), level="iwa")
    assert (row["scope_pairs"], row["scope_error"], row["scope_agreement"]) == pytest.approx((3, 1, 2 / 3))
    assert (row["paper_kappa_min"], row["paper_scope_error"]) == (0.35, 1.06)


def test_only_the_labellers_own_labelled_conversations_count_and_an_undefined_kappa_is_blank():
    said = [conversation(), conversation(status="needs_review"), conversation(labelled_by="correction"), conversation()]
    row = one(agreement(said, answers_of(*numbered([{"completion": "full"}] * 3))), target="completion")
    assert (row["n"], row["kappa"], row["accuracy"], row["accuracy_low"]) == (1, None, 1, None)
    assert "undefined" in row["note"]


def test_intervals_widen_when_the_conversations_come_from_few_users():
    def width(user_of):
        said = [conversation(user_number=user_of(number)) for number in range(200)]
        given = numbered({"completion": "full" if number < 100 else "none"} for number in range(200))
        row = one(agreement(said, answers_of(*given)), target="completion")
        return row["accuracy_high"] - row["accuracy_low"]

    assert width(lambda number: number) == pytest.approx(2 * 1.96 * (0.25 / 200) ** 0.5, rel=0.15)
    assert width(lambda number: number // 20) > 0.5


def test_confusions_and_turns():
    said = [conversation(user={"code": 3}, user_turns=turns) for turns in (1, 1, 4, 5)]
    given = numbered(
        {"user": {id: 3}, "completion": word, "kind": "truth"}
        for id, word in (("write", "full"), ("write", "full"), ("lift", "not_full"), ("code", "full"))
    )
    evidence = evidence_of(said)
    ratings = comparable(evidence, answers_of(*given))
    assert tables.confusion(*ratings).select("given", "labeller", "ratings").rows() == [
        ("full", "full", 3),
        ("not_full", "full", 1),
    ]
    confused = tables.confused_activities(*ratings, evidence.edition.activities)
    assert confused.select("title", "labeller_title", "conversations").rows() == [
        ("Write", "Code", 2),
        ("Lift", "Code", 1),
    ]
    turns = tables.agreement_by_turns(*ratings, evidence.settings)
    assert turns.select("kind", "user_turns", "n", "accuracy", "always_full").rows() == [
        ("truth", "1", 2, 1, 1),
        ("truth", "4 to 5", 2, 0.5, 0.5),
    ]


def test_label_sets_are_compared_on_the_same_conversations_and_a_small_pilot_is_set_aside():
    truth, worse = random_ratings(1), random_ratings(2)
    answers = answers_of(*numbered({"use": rating["use"]} for rating in truth))

    def candidate(name, ratings):
        return Candidate(
            {"label_set": name}, comparable(evidence_of([conversation(**it) for it in ratings]), answers)[1]
        )

    evidence = evidence_of([conversation(**rating) for rating in worse])
    candidates = [candidate("active", worse), candidate("pilot", truth[:5]), candidate("better", truth[:40])]
    table = compare(candidates, comparable(evidence, answers)[0], evidence.edition.activities, evidence.settings)
    active, better, pilot = table.to_dicts()
    expected = cohen_kappa_score(*(flattened(ratings[:40], "use", None) for ratings in (truth, worse)))
    assert (active["n"], active["kappa"], better["n"], better["kappa"]) == pytest.approx((40, expected, 40, 1))
    assert 0 < better["difference_low"] < better["difference"] == pytest.approx(1 - expected)
    assert (pilot["kappa"], pilot["note"]) == (None, "It labelled only 5 of the conversations compared.")


def test_each_way_of_being_provisional_has_its_own_words(rated):
    table = rated[1]
    assert doubts(table, 0.1) == []
    assert "below this study's floor of 0.9" in why_provisional(table, 0.9)
    assert "made by a model do not count" in why_provisional(table.filter(kind="model"), 0.1)
    assert "the AI actions of 0, and each side needs 50" in why_provisional(table.filter(target="user"), 0.1)
    assert "user goals of 49 conversations" in why_provisional(table.with_columns(n=49), 0.1)
    provisional, completion = doubts(table.filter(target="completion"), 0.9)
    assert "no activity labels by people" in provisional
    assert completion.startswith("Completion is doubtful")


def test_the_tulu_raters_agree_as_published(shared):
    labels = pl.read_csv(shared / "labels" / "tulu_completion.csv").select(
        "annotator",
        conversation_id=pl.format("c{}", (pl.col("conversation_id").rank("dense") - 1).cast(pl.String).str.zfill(5)),
        completion=pl.when("completed").then(pl.lit("full")).otherwise(pl.lit("not_full")),
    )
    row = one(agreement([conversation()] * 1327, answers_of(*labels.to_dicts())), against="each other")
    assert (row["n"], round(row["kappa"], 2)) == (450, 0.51)
