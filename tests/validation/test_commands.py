import json
import shutil
import zipfile

import dagster as dg
import polars as pl
import pytest

from support.annotated import EDIT, MARKUP, READ, SCRIPTED, scripted_label, write_csv
from support.commands import workscope
from workscope.orchestration.instance import dagster_home
from workscope.study.label_sets import LabelSet, read_labels, write_labels
from workscope.study.results import require_results
from workscope.tables.validation import PUBLISHED
from workscope.validation.desk import Answer, Desk
from workscope_reference.guide import activity_guide


def last_check(study):
    key = dg.AssetCheckKey(dg.AssetKey("agreement"), "labeller_is_validated")
    with dg.DagsterInstance.from_config(str(dagster_home(study))) as instance:
        return instance.get_latest_asset_check_evaluation_record(key).evaluation


def test_a_study_without_labels_has_empty_tables_and_a_warning(scripted):
    results, check = require_results(scripted), last_check(scripted)
    assert [results.table(name).height for name in PUBLISHED] == [0] * len(PUBLISHED)
    assert results.manifest.provisional
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.WARN)


def test_a_file_at_fault_stores_nothing(scripted, tmp_path):
    rows = [["c000", "ana", "human", "true"], ["nobody", "ana", "human", "true"]]
    path = write_csv(tmp_path / "labels.csv", "conversation_id annotator kind completed", *rows)
    refused = workscope("validate", path, "--study", scripted.root)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "row 3: the study has no conversation 'nobody'" in refused.stderr
    assert not (scripted.store / "human").exists()


def test_from_the_sheet_to_a_validated_and_corrected_study_that_needs_no_text(scripted, tmp_path):
    study, sheet = scripted.with_settings({"validation.sample_size": 100}), tmp_path / "sample.xlsx"
    written = workscope("annotate", "--sheet", sheet, "--study", study.root)
    assert "takes 50 labelled conversations" in written.stderr
    assert workscope("annotate", "--sheet", sheet, "--study", study.root).returncode == 2
    assert b"<f>" not in zipfile.ZipFile(sheet).read("xl/worksheets/sheet1.xml")
    blank = pl.read_excel(sheet, infer_schema_length=0, drop_empty_cols=False)
    assert blank.height == 100
    assert MARKUP in blank["transcript"][0]
    assert blank["user_goal_1"].null_count() == blank["completion"].null_count() == 100

    # The person agrees on activities, but finds every scope limited and every conversation completed.
    names = dict(activity_guide().select("iwa_id", "name").rows())
    activity = pl.Series([names[scripted_label(int(id[1:]))["user"]] for id in blank["conversation_id"]])
    blank.with_columns(
        annotator=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("ana")),
        user_goal_1=activity,
        user_scope_1=pl.lit("2 limited"),
        ai_action_3=activity,
        ai_scope_3=2,
        completion=pl.lit("full"),
    ).write_excel(tmp_path / "filled.xlsx")
    correction = Answer(user=[{"iwa_id": READ, "scope": 4}], ai=[], completion="full", use="work")
    Desk.open(study).save("review", "ana", "c120", correction, "done")
    other = read_labels(study, SCRIPTED, "000001").with_columns(pl.col("matches").list.head(1))
    write_labels(study, LabelSet(labeller="llm", model="half", version="1"), "000001", other)

    report = json.loads(workscope("validate", tmp_path / "filled.xlsx", "--json", "--study", study.root).stdout)
    keys = ("target", "level", "annotator", "against", "kind", "n", "kappa")
    assert [tuple(row[key] for key in keys) for row in report["agreement"]] == [
        *((side, level, "ana", "labeller", "human", 100, 1) for side in ("user", "ai") for level in ("iwa", "gwa")),
        ("completion", None, "ana", "labeller", "human", 100, 0),
    ]
    assert not report["provisional"]
    assert "Completion is doubtful" in last_check(study).description
    completion, scope = report["bias_corrected"][:2]
    assert (completion["raw"], completion["corrected"]) == (pytest.approx(81 / 121), pytest.approx(1, abs=0.06))
    assert (scope["raw"], scope["corrected"]) == pytest.approx((1, 1 / 121))
    compared = [(row["model"], row["kappa"]) for row in report["labeller_comparison"] if row["target"] == "ai"]
    assert compared == [("scripted", 1), ("half", 0)]
    first = require_results(study)
    assert first.manifest.labelled_by["correction"] == 1
    assert first.table("matches").filter(conversation_id="c120").rows() == [("c120", "user", READ, 4)]
    assert EDIT in first.table("given_labels")["iwa_id"]

    shutil.rmtree(study.store / "text")
    text = workscope("validate", "--study", study.root).stdout
    for expected in ("LABELS BY PEOPLE", "0.35 to 0.44", "always full", "Corrected by the random sample", "llm-half-"):
        assert expected in text
    assert all(require_results(study).table(name).equals(first.table(name)) for name in PUBLISHED)
    assert "holds no conversation's text" in workscope("annotate", "--study", study.root).stderr
