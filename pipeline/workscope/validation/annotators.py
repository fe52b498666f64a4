"""Annotators' names, and adding or removing what they have answered."""

import polars as pl

from workscope.errors import UserError
from workscope.study.folder import StudyFolder
from workscope.tables.validation import EACH_OTHER, EVERYONE, LABELLER, TARGETS
from workscope.validation.store import changing, read_part, write_part

LONGEST_NAME = 80
KEYS = ["conversation_id", "annotator"]


class Fault(UserError):
    """What is wrong with one label, as a clause."""


class Annotators:
    """A name is one annotator, of one kind, however it is capitalised."""

    def __init__(self, answers: pl.DataFrame) -> None:
        self._known: dict[str, tuple[str, str]] = {
            name.casefold(): (name, kind) for name, kind in answers.select("annotator", "kind").unique().rows()
        }

    def admit(self, name: str, kind: str) -> str:
        """The name as it was first spelt."""
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
            raise Fault(f"the annotator needs a name, of at most {LONGEST_NAME} characters")
        if name.casefold() in (LABELLER, EACH_OTHER, *EVERYONE.values()):
            raise Fault(f"the report uses {name!r} itself; give the annotator another name")
        name, known_kind = self._known.setdefault(name.casefold(), (name, kind))
        if known_kind != kind:
            raise Fault(
                f"{name!r} is already an annotator of kind {known_kind}; choose another name, or drop what is stored "
                "with `workscope validate --remove NAME`"
            )
        return name


def add_answers(study: StudyFolder, new: pl.DataFrame) -> None:
    """Each side, completion or use in `new` replaces that annotator's earlier one. Their other answers stay."""
    with changing(study):
        stored = read_part(study, "answers")
        earlier = stored.filter(state="done").select(*KEYS, "content_hash", *TARGETS)
        merged = new.join(earlier, on=[*KEYS, "content_hash"], how="left").with_columns(
            pl.coalesce(target, f"{target}_right") for target in TARGETS
        )
        whole = pl.concat([stored.join(new, on=KEYS, how="anti"), merged.select(stored.columns)])
        write_part(study, "answers", whole.sort(KEYS))


def remove_annotator(study: StudyFolder, name: str) -> int:
    """Remove their labels and corrections, and return how many there were."""
    with changing(study):
        answers, corrections = read_part(study, "answers"), read_part(study, "corrections")
        theirs = pl.col("annotator").str.to_lowercase() == name.lower()
        everything = pl.concat([answers, corrections])
        if everything.filter(theirs).is_empty():
            names = ", ".join(everything["annotator"].unique().sort()) or "none"
            raise UserError(f"The study has no annotator {name!r}. Its annotators are: {names}.")
        write_part(study, "answers", answers.filter(~theirs))
        write_part(study, "corrections", corrections.filter(~theirs))
        return everything.filter(theirs, state="done").height
