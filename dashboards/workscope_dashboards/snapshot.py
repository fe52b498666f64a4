"""One set of results held in memory, the views of it that filters make, and noticing newer results."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import cast

import numpy as np
import polars as pl

from workscope.analysis import completion, sides, wages
from workscope.analysis.contributions import contributions
from workscope.analysis.disclosure import Disclosure, hide_activities, hide_contributions
from workscope.analysis.slices import Part, group_numbers
from workscope.errors import UserError
from workscope.publishing.manifest import small_sample_warning
from workscope.scoring.counts import Integers, Mask
from workscope.scoring.estimate import Estimate, Evidence
from workscope.scoring.tables import activity_table, group_table, occupation_table
from workscope.study.folder import StudyFolder
from workscope.study.results import Results, current_results
from workscope.study.settings import Settings
from workscope.tables.published import slice_names
from workscope_dashboards.blocks import NothingToShow
from workscope_dashboards.filters import MONTH, SLICE_PREFIX, USE, Filters
from workscope_reference.guide import activity_guide

VIEWS_KEPT = 8  # About 60 MB each, nearly all of it bootstrap replicates.
MOST_VALUES = 500  # A slice with more is an identifier, and fits no menu.


class Snapshot:
    """Everything is read at once, since a later run may remove the folder."""

    def __init__(self, results: Results, minimum: int) -> None:
        self.manifest, self.edition, self.minimum = results.manifest, results.edition, minimum
        self.tables = {name: results.table(name) for name in results.table_names()}
        scoring = {key: self.manifest.settings[key] for key in ("format_version", "seed", "scoring")}
        self.settings = Settings.model_validate(scoring)
        conversations, matches = self.tables.pop("conversations"), self.tables.pop("matches")
        self.evidence = Evidence(conversations, matches, self.edition, self.settings)
        self.disclosure = Disclosure(self.evidence, minimum)
        self.activity_names = activity_guide().select("iwa_id", "name")
        self._views = lru_cache(VIEWS_KEPT)(self._view)
        self._lock = threading.Lock()

    @property
    def from_paper(self) -> bool:
        return self.settings.scoring.metrics == "published"

    @property
    def labeller_caveats(self) -> tuple[str, ...]:
        return self.manifest.label_set.caveats if self.manifest.label_set else ()

    def table(self, name: str) -> pl.DataFrame:
        """A published table of the whole study; empty where these results have none."""
        return self.tables.get(name, pl.DataFrame())

    @cached_property
    def dimensions(self) -> dict[str, "Dimension"]:
        """What the study can be cut by, with only the values that have enough users."""
        frame = self.evidence.conversations
        month = pl.col("timestamp").dt.date().dt.truncate("1mo")
        months = frame.select(month.unique().drop_nulls()).to_series()
        columns = {SLICE_PREFIX + name: frame.get_column(name) for name in slice_names(frame.columns)}
        columns[USE] = frame["use"]
        named = month.replace_strict(months, months.dt.to_string("%Y-%m"), default=None, return_dtype=pl.String)
        columns[MONTH] = frame.select(named).to_series()
        found = {}
        for name, column in columns.items():
            text = pl.lit(column.cast(pl.String))
            if 0 < len(values := self.disclosure.shown_values(text)) <= MOST_VALUES:
                found[name] = Dimension(values, group_numbers(frame, text, values))
        return found

    def view(self, filters: Filters) -> "View":
        with self._lock:
            return self._views(filters)

    def _view(self, filters: Filters) -> "View":
        if not filters:
            return View(self, filters, None)
        if filters.since and filters.until and filters.since > filters.until:
            raise NothingToShow("The first month is after the last. Change one of them.")
        keep = np.ones(self.evidence.conversations.height, np.bool_)
        bounds = [(MONTH, filters.since, np.greater_equal), (MONTH, filters.until, np.less_equal)]
        for name, value, holds in (*bounds, *((name, value, np.equal) for name, value in filters.values)):
            if value is not None:
                dimension = self.dimensions.get(name)
                # A hidden value and an absent one get the same answer.
                if dimension and value in dimension.values:
                    keep &= dimension.where(value, holds)
                elif name == MONTH:
                    raise NothingToShow("That month is not one that can be shown. Choose the months from the menus.")
                else:
                    keep[:] = False
        if not self.disclosure.allows(keep):
            raise NothingToShow(
                f"Fewer than {self.minimum} users match these filters, so nothing is shown. Widen or clear them."
            )
        return View(self, filters, keep)


@dataclass(frozen=True)
class Dimension:
    values: list[str]
    numbers: Integers
    """Each conversation's place in `values`, or -1 where its value is hidden or missing."""

    def where(self, value: str, holds: np.ufunc = np.equal) -> Mask:
        return cast(Mask, (self.numbers >= 0) & holds(self.numbers, self.values.index(value)))


@dataclass(frozen=True, eq=False)
class View:
    """The results under some filters. Pages take their tables from here, where small cells are hidden already."""

    snapshot: Snapshot
    filters: Filters
    keep: Mask | None
    """None for the whole study, whose tables are the published ones."""

    @cached_property
    def estimate(self) -> Estimate:
        evidence = self.snapshot.evidence
        return evidence.overall if self.keep is None else evidence.estimate(self.keep)

    @cached_property
    def counted(self) -> Mask:
        counted = self.snapshot.evidence.observations.counted
        return counted if self.keep is None else counted & self.keep

    @property
    def kept(self) -> Mask:
        return np.ones_like(self.counted) if self.keep is None else self.keep

    def users_by(self, dimension: Dimension) -> Integers:
        among = self.counted & (dimension.numbers >= 0)
        return self.snapshot.disclosure.users_by(dimension.numbers, len(dimension.values), among)

    @property
    def conversations(self) -> int:
        return int(self.counted.sum())

    @cached_property
    def users(self) -> int:
        return self.snapshot.disclosure.users(self.keep)

    @property
    def caveats(self) -> list[str]:
        """What a filter adds to the manifest's."""
        if self.keep is None:
            return []
        return [
            "A score's level depends on the sample's size, so do not compare these scores with another view's. "
            "Trends and slices compares at equal size.",
            *small_sample_warning(self.conversations, self.snapshot.settings.scoring.threshold),
        ]

    @cached_property
    def cells(self) -> pl.DataFrame:
        assert self.keep is not None, "The whole study has no hidden cells."
        return self.snapshot.disclosure.cells(self.keep)

    @property
    def part(self) -> Part:
        return Part(self.estimate, self.cells, self.users)

    @cached_property
    def activities(self) -> pl.DataFrame:
        if self.keep is None:
            return self.named(self.snapshot.tables["activities"].filter(pl.col("share") > 0))
        return self.named(hide_activities(activity_table(self.estimate), self.cells))

    @cached_property
    def contributions(self) -> pl.DataFrame:
        if self.keep is None:
            return self.named(self.snapshot.tables["contributions"])
        return self.named(hide_contributions(contributions(self.estimate), self.cells))

    @cached_property
    def occupations(self) -> pl.DataFrame:
        if self.keep is None:
            return self.snapshot.tables["occupations"]
        # Coverage and the mean rates would show an activity that one user had.
        return occupation_table(self.estimate).drop("^(coverage|completion|scope|feedback)_.*$")

    @cached_property
    def groups(self) -> pl.DataFrame:
        return self.snapshot.tables["groups"] if self.keep is None else group_table(self.estimate).drop("^coverage_.*$")

    @cached_property
    def leanings(self) -> pl.DataFrame:
        return self.snapshot.tables["leanings"] if self.keep is None else sides.leanings(self.estimate)

    @cached_property
    def models(self) -> pl.DataFrame:
        return self.snapshot.tables["models"] if self.keep is None else wages.fitted_models(self.estimate)

    @cached_property
    def education_levels(self) -> pl.DataFrame:
        return self.snapshot.tables["education_levels"] if self.keep is None else wages.education_levels(self.estimate)

    @cached_property
    def completion_by_turns(self) -> pl.DataFrame:
        if self.keep is None:
            return self.snapshot.tables["completion_by_turns"].drop_nulls("completion")
        evidence, disclosure = self.snapshot.evidence, self.snapshot.disclosure
        judged = self.keep & evidence.observations.judged
        enough = [
            disclosure.allows(judged & evidence.where(pl.col("user_turns").is_between(*bounds)))
            for bounds in completion.TURN_RANGES.values()
        ]
        return completion.completion_by_turns(evidence, self.estimate, self.keep).filter(pl.Series(enough))

    def rate(self, hit: Mask, base: Mask) -> float | None:
        """A plain proportion of this view's conversations, unless too few users are behind it."""
        among = base & self.kept
        users = self.snapshot.disclosure.users_among(among)
        return float(hit[among].mean()) if users >= (1 if self.keep is None else self.snapshot.minimum) else None

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With `name`, the activity guide's short name."""
        return frame.join(self.snapshot.activity_names, on="iwa_id", how="left", maintain_order="left")


class LiveStudy:
    """A study whose results and settings may change while it is served."""

    def __init__(self, study: StudyFolder) -> None:
        self.study = study
        self._held: tuple[str, Snapshot] | None = None
        self._lock = threading.Lock()

    def version(self) -> str:
        """Changes whenever the pages would."""
        return self._look()[0]

    def snapshot(self) -> Snapshot | None:
        with self._lock:
            version, results, minimum = self._look()
            if results is None:
                return None
            if self._held is None or self._held[0] != version:
                self._held = version, Snapshot(results, minimum)
            return self._held[1]

    def _look(self) -> tuple[str, Results | None, int]:
        with suppress(UserError):  # While study.toml is being edited, its last good settings stand.
            self.study = StudyFolder.open(self.study.root)
        results, minimum = current_results(self.study), self.study.settings.privacy.minimum_users
        return f"{results.folder.name if results else ''} {minimum}", results, minimum
