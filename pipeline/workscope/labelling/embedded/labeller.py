"""`--labeller embedded`: no key, no GPU, and no text leaves the machine."""

from collections.abc import Iterator, Sequence
from functools import cache

from workscope.labelling.embedded.training import examples_digest
from workscope.labelling.encoder import load_encoder
from workscope.labelling.labeller import Label, Transcript
from workscope.study.folder import StudyFolder
from workscope.study.label_sets import LabelSet
from workscope.study.run_options import RunOptions

NAME = "embedded"
VERSION = "1.2.0"  # Raise it with any change to the features or the model.
BATCH = 200
PRIORS = (
    "The embedded labeller's completion is only a prior: against people's labels it did no better than always "
    "answering full. Its scope is little more, so its scores mostly reflect coverage."
)


def describe(study: StudyFolder) -> LabelSet:
    return LabelSet(labeller=NAME, model="multilingual MiniLM", version=_version(), caveats=(PRIORS,))


def _version() -> str:
    return f"{VERSION}+{examples_digest()}"


def open_labeller(study: StudyFolder, options: RunOptions) -> "EmbeddedLabeller":
    return embedded_labeller()


@cache
def embedded_labeller() -> "EmbeddedLabeller":
    return EmbeddedLabeller()


class EmbeddedLabeller:
    def __init__(self) -> None:
        from workscope.labelling.embedded.shipped import shipped_model

        self.model = shipped_model(_version())

    def label(self, transcripts: Sequence[Transcript]) -> Iterator[Label]:
        from workscope.labelling.embedded.features import featurize
        from workscope.labelling.embedded.language import is_readable

        for start in range(0, len(transcripts), BATCH):
            readable = []
            for transcript in transcripts[start : start + BATCH]:
                if is_readable(transcript):
                    readable.append(transcript)
                else:
                    yield Label(transcript.conversation_id, "unreadable", NAME, problem="language the encoder lacks")
            if readable:
                ids = [transcript.conversation_id for transcript in readable]
                for prediction in self.model.predict(featurize(load_encoder(), readable), ids):
                    yield prediction.label
