"""The cascade's agreement against the calls that it saves, with a teacher that replays model-a's WildChat labels."""

import dataclasses
import random

import numpy as np
from embedded import conversations, in_order, kappa, matched, model_a_labels

from workscope.labelling.cascade.routing import CascadeLabeller
from workscope.study.settings.cascade import Cascade
from workscope.tables.cascade import CascadeChecks

TARGETS = (0.45, 0.5, 0.55, 0.6, 0.65, 0.7)
ORDERS = 3


class ReplayingTeacher:
    def __init__(self, labels):
        # Those labels have no completion, and this benchmark does not look at it.
        self.labels = {label.conversation_id: dataclasses.replace(label, completion="full") for label in labels}

    def label(self, transcripts):
        return (self.labels[transcript.conversation_id] for transcript in transcripts)


def main():
    transcripts = conversations("wildchat")
    reference = model_a_labels(transcripts)
    teacher, theirs = ReplayingTeacher(reference), np.tile(matched(reference), (ORDERS, 1, 1))
    print(f"target  calls saved  kappa, local part  kappa, all ({len(transcripts)} conversations in {ORDERS} orders)")
    for target in TARGETS:
        labels = []
        for seed in range(ORDERS):
            cascade = CascadeLabeller(teacher, Cascade(target=target), seed, CascadeChecks.create_empty())
            labels += in_order(cascade.label(random.Random(seed).sample(transcripts, len(transcripts))), transcripts)
        ours, local = matched(labels), np.array([label.labelled_by == "embedded" for label in labels])
        local_kappa = f"{kappa(ours[local], theirs[local]):.2f}" if local.any() else "none"
        print(f"{target:6.2f}  {local.mean():11.0%}  {local_kappa:>17}  {kappa(ours, theirs):10.2f}", flush=True)


if __name__ == "__main__":
    main()
