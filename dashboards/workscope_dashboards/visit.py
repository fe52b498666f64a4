"""A page, and one reader's request for it."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from workscope.study.folder import StudyFolder
from workscope_dashboards.blocks import Content, NothingToShow, Row
from workscope_dashboards.filters import Filters, address
from workscope_dashboards.snapshot import Snapshot, View


@dataclass(frozen=True)
class Page:
    path: str
    label: str
    question: str
    build: Callable[["Visit"], Content]
    """May raise `NothingToShow`."""
    filtered: bool = True
    """Whether the filters apply."""
    shows_results: bool = True
    """Whether the caveats and credits of the study's results belong on it."""


@dataclass(frozen=True)
class Visit:
    study: StudyFolder
    snapshot: Snapshot | None
    page: Page
    path: str
    query: Mapping[str, str] = field(default_factory=dict)

    @property
    def filters(self) -> Filters:
        return Filters.from_query(self.query)

    @property
    def view(self) -> View:
        if self.snapshot is None:
            raise NothingToShow(f"This study has no results yet. Add conversations with {self.command('run FILE')}.")
        return self.snapshot.view(self.filters if self.page.filtered else Filters())

    @property
    def labelled_view(self) -> View:
        view = self.view
        if not (view.conversations or view.snapshot.from_paper):
            raise NothingToShow(f"No conversation is labelled yet. Label some with {self.command('run FILE')}.")
        return view

    @property
    def scored_view(self) -> View:
        """The view, once it is known to score some occupation above 0."""
        view = self.labelled_view
        if view.occupations["score"].fill_null(0).gt(0).any():
            return view
        if view.filters:
            raise NothingToShow("No occupation scores above 0 under these filters. Widen or clear them.")
        raise NothingToShow(
            "No occupation scores above 0: no activity was both completed and of wide enough scope. "
            f"Add conversations with {self.command('run FILE')}."
        )

    def command(self, words: str) -> str:
        """A command for this study, between backticks."""
        root = self.study.root
        # A report travels, so it names no more of the path than it must.
        folder = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else "DIR"
        return f"`workscope {words} --study {shlex.quote(str(folder))}`"

    def changed(self, changes: Mapping[str, str]) -> str:
        """This page's address with some of its query changed."""
        return address(self.path, {**self.query, **changes})

    def occupation_link(self, row: Row) -> str:
        return self.filters.link(f"/occupations/{row['soc_code']}")
