"""Setting up the demo's study."""

from importlib.resources import files
from pathlib import Path

from workscope.errors import UserError
from workscope.study.atomic import write_text
from workscope.study.folder import StudyFolder
from workscope.study.shards import shard_names
from workscope.workforce.headcount import store_headcount, stored_headcount

DEMO_STUDY = Path("workscope-demo")


def prepare_demo(root: Path) -> StudyFolder:
    """A study marked as synthetic, with the sample in its inbox."""
    study = StudyFolder.open(root, create=True)
    if not study.settings.synthetic:
        if shard_names(study) or any(study.inbox.iterdir()) or study.results.exists():
            raise UserError(f"{study.root} holds a study of your own. Give the demo another folder with --study.")
        study = study.with_settings({"synthetic": True, "title": "Demo: an invented outdoor-equipment company"})
    if stored_headcount(study).is_empty():
        store_headcount(study, Path(__file__).parent / "headcount.csv")
    sample = study.inbox / "synthetic-sample.jsonl"
    if not sample.exists():
        write_text(sample, (files("workscope.demo") / "sample.jsonl").read_text(encoding="utf-8"))
    return study
