"""The replication bundle: a zip of a study without its text, from which `workscope run` gives the same tables."""

import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

import polars as pl

from workscope.conversations.people import read_people, write_people
from workscope.errors import UserError
from workscope.llm.ledger import ledger_path, open_ledger, transaction
from workscope.study.atomic import read_parquet, replacing, write_parquet
from workscope.study.folder import SETTINGS_FILE, StudyFolder
from workscope.study.results import MANIFEST_FILE, require_results
from workscope.study.shards import read_all_rows, shard_names

MARKER = "workscope-bundle.txt"
READ_ME = "A Workscope replication bundle. It holds no message text. Run: workscope run THIS_FILE --study NEW_FOLDER\n"
COPIED = ("rows/*.parquet", "labels/**/*.parquet", "labels/*/*.json", "human/*.parquet", "*.parquet", "inputs.json")
KEPT_SETTINGS = ("population", "cascade", "scoring", "validation")
LARGEST_EXPANSION = 200
_MEMBER = re.compile(r"store(/\w[\w.-]*)+")


def write_bundle(study: StudyFolder, path: Path) -> None:
    """The caller holds the study's lock, and has just published, so that the store and the results agree."""
    results = require_results(study)
    with tempfile.TemporaryDirectory(dir=study.root, prefix=".bundle-") as scratch:
        copy = StudyFolder.open(Path(scratch), create=True)
        settings = study.settings.model_dump(exclude_defaults=True)
        copy = copy.with_settings(
            {name: settings[name] for name in ("title", "synthetic", "seed") if name in settings}
            | {f"{name}.{key}": value for name in KEPT_SETTINGS for key, value in settings.get(name, {}).items()}
            | {
                "privacy.minimum_users": study.settings.privacy.minimum_users,
                "labelling.label_set": results.manifest.label_set and results.manifest.label_set.id,
                "scoring.edition": "stored",
            }
        )
        for source in {source for pattern in COPIED for source in study.store.glob(pattern)}:
            _copy_without_text(source, copy.store / source.relative_to(study.store))
        _keep_only_users(copy)
        _copy_spending(study, copy)
        shutil.copytree(results.folder / "reference", copy.store / "reference")
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MARKER, READ_ME)
            shared = {"settings": copy.settings.model_dump(mode="json")}
            archive.writestr(MANIFEST_FILE, results.manifest.model_copy(update=shared).model_dump_json(indent=2))
            for file in [copy.settings_file, *sorted(file for file in copy.store.rglob("*") if file.is_file())]:
                archive.write(file, file.relative_to(copy.root))


def is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MARKER in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def unpack_bundle(study: StudyFolder, path: Path) -> StudyFolder:
    """Make an empty study the bundle's. The caller holds its lock."""
    if shard_names(study):
        raise UserError(f"{path} is a whole study, and {study.root} already holds one. Name a new folder with --study.")
    with tempfile.TemporaryDirectory(dir=study.root, prefix=".bundle-") as scratch, zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if m.filename == SETTINGS_FILE or _MEMBER.fullmatch(m.filename)]
        if sum(member.file_size for member in members) > LARGEST_EXPANSION * path.stat().st_size:
            raise UserError(f"{path} expands more than {LARGEST_EXPANSION} times, which no bundle does.")
        try:
            archive.extractall(scratch, members)
        except (zipfile.BadZipFile, EOFError, zlib.error):
            raise UserError(f"{path} is damaged. Ask for a new copy.") from None
        unpacked = StudyFolder.open(Path(scratch))  # Refuses a newer format, and migrates an older one.
        unpacked.settings_file.replace(study.settings_file)
        shutil.copytree(unpacked.store, study.store, dirs_exist_ok=True)
    return StudyFolder.open(study.root)


def _keep_only_users(copy: StudyFolder) -> None:
    """The people table may list the whole staff."""
    if (people := read_people(copy)).height:
        rows = read_all_rows(copy)
        write_people(
            copy, people.filter(pl.col("user_hash").is_in(pl.concat([rows["user_hash"], rows["email_hash"]]).implode()))
        )


def _copy_spending(study: StudyFolder, copy: StudyFolder) -> None:
    """Of the model client's ledger, only what was spent: its answers hold the labeller's reasons."""
    if ledger_path(study).exists():
        with open_ledger(study) as source, open_ledger(copy) as target, transaction(target):
            for row in source.execute("SELECT * FROM spending"):
                target.execute(f"INSERT INTO spending VALUES ({', '.join('?' * len(row))})", row)


def _copy_without_text(source: Path, target: Path) -> None:
    if source.suffix != ".parquet":
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        return
    frame = read_parquet(source)
    # A labeller's reason may quote the text, and the marks are fingerprints of single messages.
    blanked = ("reason",) if "matches" in frame.columns else ("marks", "identity")
    write_parquet(
        target, frame.with_columns(pl.lit(None, frame[name].dtype).alias(name) for name in blanked if name in frame)
    )
