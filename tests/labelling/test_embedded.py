import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

import workscope.demo
from workscope.errors import UserError
from workscope.labelling import encoder
from workscope.labelling.embedded import features, ridge, shipped, training
from workscope.labelling.embedded.labeller import embedded_labeller
from workscope.labelling.labeller import Message, Transcript

PROGRAMMING, CREATIVE_WRITING = "4.A.3.b.1.I01", "4.A.3.b.6.I16"


def transcript(*turns, name="one"):
    return Transcript(name, [Message(("user", "assistant")[index % 2], text) for index, text in enumerate(turns)])


def label(*turns):
    (only,) = embedded_labeller().label([transcript(*turns)])
    return only


def goals(*turns):
    return {match.iwa_id for match in label(*turns).matches if match.side == "user"}


@pytest.mark.parametrize(
    ("turns", "iwa_id"),
    [
        (("need a rust fn that merges two sorted vecs", "fn merge(a: &[i32], b: &[i32]) -> Vec<i32> {"), PROGRAMMING),
        (("Schrijf een gedicht over een vuurtoren", "De vuurtoren waakt over de donkere zee,"), CREATIVE_WRITING),
        (("写一首关于灯塔的诗", "夜色中,灯塔独自守望着海"), CREATIVE_WRITING),
    ],
)
def test_plain_requests_get_their_activity_in_several_languages(turns, iwa_id):
    assert iwa_id in goals(*turns)


def test_a_greeting_matches_nothing():
    assert (
        label("hello", "Hello! How can I help you today?").status,
        goals("hello", "Hello! How can I help you today?"),
    ) == ("labelled", set())


@pytest.mark.parametrize("prompt", ["Tafadhali nisaidie kuandika barua ya kuomba kazi", "கடலைப் பற்றி ஒரு கவிதை எழுது"])
def test_a_language_that_the_encoder_lacks_is_counted_and_not_guessed(prompt):
    assert (label(prompt).status, label(prompt).matches) == ("unreadable", ())


def test_a_label_does_not_depend_on_its_neighbours():
    one = transcript("write a limerick about a kettle", "There once was a kettle from Kent")
    others = [transcript("fix my SQL join " * 50, "Use LEFT JOIN", name="other"), transcript("", name="empty")]
    (alone,), (together, *_) = embedded_labeller().label([one]), embedded_labeller().label([one, *others])
    assert [match[:3] for match in alone.matches] == [match[:3] for match in together.matches]


def test_the_encoder_keeps_its_budget_while_the_counts_see_every_turn():
    turns = ["blah " * 300, "reply " * 300] * 9
    marked = [*turns[:2], "zebra " + turns[2], *turns[3:]]
    plain, changed = (features.tokenized_turns(encoder.load_encoder(), [transcript(*each)]) for each in (turns, marked))
    assert [len(tokens) for tokens in features.encoder_input(plain)] == [64, 32]
    assert features.encoder_input(plain) == features.encoder_input(changed)
    counts = features.featurize(encoder.load_encoder(), [transcript(*turns), transcript(*marked)]).counts
    assert set(counts[1].indices) > set(counts[0].indices)


def test_leave_one_out_scores_are_those_of_a_fit_without_the_example():
    examples = training.training_set()[0].take(range(40))
    targets = np.random.default_rng(0).normal(size=(40, 2))
    similarity = ridge.Similarity(examples)
    left_out = ridge.fit_ridge(similarity, targets)[2]
    kernel, means = similarity(examples), targets.mean(axis=0)
    without = KernelRidge(alpha=ridge.PENALTY, kernel="precomputed").fit(kernel[1:, 1:], targets[1:] - means)
    np.testing.assert_allclose(left_out[0], without.predict(kernel[:1, 1:])[0] + means, atol=1e-3)


def test_a_match_that_one_of_two_labellings_gave_counts_half():
    pooled = training.pooled_matches({"user": {"a": 2, "b": 1}, "ai": {}}, {"user": {"a": 3}, "ai": {"b": 4}})
    assert [(*match[:3], match.probability) for match in pooled] == [
        ("user", "a", 3, 1),
        ("user", "b", 1, 0.5),
        ("ai", "b", 4, 0.5),
    ]


def test_the_shipped_vectors_are_those_of_the_examples():
    transcripts, stored = training.read_examples()[0], training.stored_vectors()
    assert set(stored) == set(map(training.example_key, transcripts)), "Run scripts/encode_examples.py."
    fresh = features.featurize(encoder.load_encoder(), transcripts[:5]).vectors
    assert (fresh * training.training_set()[0].vectors[:5]).sum(axis=-1).min() > 0.98


def test_the_fit_is_cached_as_plain_arrays_and_made_again_when_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKSCOPE_CACHE", str(tmp_path))
    examples, labels = training.training_set()
    monkeypatch.setattr(shipped, "training_set", lambda: (examples.take(range(300)), labels[:300]))
    (tmp_path / "embedded-test.npz").write_bytes(b"PK half a file")
    trained = shipped.shipped_model("test").fit
    monkeypatch.setattr(shipped, "train", None)
    np.testing.assert_equal(tuple(shipped.shipped_model("test").fit), tuple(trained))


def test_the_demo_is_not_among_the_examples():
    sample = (Path(workscope.demo.__file__).parent / "sample.jsonl").read_bytes().splitlines()
    shown = {tuple(message["content"] for message in json.loads(line)["messages"]) for line in sample}
    trained = {tuple(message.text for message in each.messages) for each in training.read_examples()[0]}
    assert len(shown) >= 500
    assert all(len(turns[0]) < 20 for turns in shown & trained)  # Only greetings may coincide.


def test_a_local_folder_replaces_the_download(tmp_path, monkeypatch):
    files = [encoder._fetch(name) for name in encoder.FILES]
    expected = encoder.load_encoder().embed(["a kettle"])
    monkeypatch.setenv("WORKSCOPE_ENCODER", str(tmp_path))
    load = encoder.load_encoder.__wrapped__
    with pytest.raises(UserError, match="lacks sentencepiece"):
        load()
    (tmp_path / files[0].name).symlink_to(files[0])
    (tmp_path / files[1].name).write_bytes(b"not a model")
    with pytest.raises(UserError, match="damaged"):
        load()
    (tmp_path / files[1].name).unlink()
    (tmp_path / files[1].name).symlink_to(files[1])
    np.testing.assert_array_equal(load().embed(["a kettle"]), expected)
