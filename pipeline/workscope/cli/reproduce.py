"""`workscope reproduce`."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workscope.cli.options import StudyOption
from workscope.errors import UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.analysis.reproduction import Check
    from workscope_reference.edition import Edition
    from workscope_reference.paper import CurrentRelease, PublishedScores

# None restores a setting's default, which is the paper's.
PAPER_SETTINGS = {
    "scoring.metrics": "published",
    "scoring.edition": "official",
    "scoring.threshold": None,
    "scoring.release": None,
}


def reproduce(
    study: StudyOption = Path("workscope-reproduction"),
    first_release: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The files of the paper's first release, to compare with too.")
    ] = None,
) -> None:
    """Build a study from the paper's published activity metrics, and check it against the published results."""
    from workscope.study.folder import StudyFolder
    from workscope.study.shards import shard_names
    from workscope_reference import paper
    from workscope_reference.edition import INSTALL_COMMAND, load_edition

    edition = load_edition("official")
    current, first = paper.current_release(), paper.first_release(first_release)
    if edition.published_metrics.is_empty() or edition.tasks["physical"].drop_nulls().is_empty():
        raise UserError(f"The official edition was built before all its files arrived. Run `{INSTALL_COMMAND}` again.")

    folder = StudyFolder.open(study, create=True)
    with folder.writing("a reproduction"):
        if shard_names(folder) or any(folder.inbox.iterdir()):
            raise UserError(
                f"The study in {folder.root} holds conversations, and a reproduction would replace its results. "
                "Name a new folder with --study."
            )
        from workscope.orchestration.runs import refresh  # Slow to import, so only once nothing is refused.

        refresh(folder.with_settings(PAPER_SETTINGS))

    mismatches = _print_comparison(edition, current, first)
    notice(f"See the scores with `workscope dashboard --study {shlex.quote(str(study))}`.")
    if mismatches:
        print(f"\nNot reproduced: {mismatches} of the checks above failed.")
        notice(f"The paper used O*NET 29.1. Check the releases above, and install it with `{INSTALL_COMMAND} --from`.")
        raise typer.Exit(1)
    print("\nReproduced: every check that could be made passed.")


def _print_comparison(edition: "Edition", current: "CurrentRelease", first: "PublishedScores | None") -> int:
    from workscope.analysis import reproduction
    from workscope_reference.paper import hourly_wages

    print("Reference edition: official", *(f"  {line}" for line in (*edition.sources, *edition.caveats)), sep="\n")
    checks = reproduction.weight_checks(edition, current.pairs, current.weights, current.nonphysical_weights)
    mismatches = _print_checks("Weights, from O*NET's tables", checks)

    same_wages = any(reproduction.PAPER_WAGE_RELEASE in line for line in edition.sources)
    hourly, figures = hourly_wages(), {}
    for release, targets in reproduction.TARGETS.items():
        occupations = reproduction.published_occupations(edition, release)
        title = f"Scores, {release} release"
        if published := (current if release == "current" else first):
            checks = reproduction.score_checks(occupations, published.scores, published.metrics)
            mismatches += _print_checks(title, checks)
        else:
            print(f"\n{title}\n  Its files are not at hand (see --first-release), so only its figures are compared.")
        figures[release] = reproduction.figures(edition, occupations, hourly)
        _print_heading(f"Figures, {release} release", "target", "ours")
        for name, target in targets.items():
            ours = figures[release].get(name)
            if ours is None or not same_wages:
                verdict = "not checked: " + (f"needs OEWS {reproduction.PAPER_WAGE_RELEASE}" if ours else "no data")
            else:
                verdict = "ok" if ours == target else "MISMATCH"
                mismatches += ours != target
            _print_row(name, target, ours or "-", verdict)

    _print_heading("Not reproducible from public data, first release", "paper", "ours")
    for name, target in reproduction.NOT_REPRODUCED.items():
        _print_row(name, target, figures["first"].get(name, "-"), "")
    return mismatches


def _print_checks(title: str, checks: "list[Check]") -> int:
    _print_heading(title, "values", "largest error")
    for check in checks:
        error = "rows differ" if math.isinf(check.largest_error) else f"{check.largest_error:.1e}"
        _print_row(check.name, f"{check.values:,}", error, "ok" if check.passed else "MISMATCH")
    return sum(not check.passed for check in checks)


def _print_heading(title: str, left: str, right: str) -> None:
    print(f"\n{title:<48}{left:>12}  {right:>13}")


def _print_row(name: str, left: str, right: str, verdict: str) -> None:
    if len(left) > 12:
        print(f"  {name}: {left} (target); {right} (ours)  {verdict}")
    else:
        print(f"  {name:<46}{left:>12}  {right:>13}  {verdict}".rstrip())
