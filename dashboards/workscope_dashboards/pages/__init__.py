"""The pages, in the order of the navigation. Each module turns a `Visit` into `Content`."""

from dataclasses import replace

from workscope_dashboards.blocks import Content, NothingToShow
from workscope_dashboards.pages import (
    activities,
    occupation,
    occupations,
    overview,
    probes,
    slices,
    trust,
    wages,
    workforce,
)
from workscope_dashboards.visit import Page, Visit

PAGES = (
    overview.PAGE,
    occupations.PAGE,
    activities.PAGE,
    wages.PAGE,
    slices.PAGE,
    workforce.PAGE,
    trust.PAGE,
    probes.PAGE,
)


def find_page(path: str) -> Page:
    if path.startswith(f"{occupations.PAGE.path}/"):
        return replace(occupations.PAGE, build=occupation.build)
    missing = Page(path, "", "Page not found", _missing, filtered=False, shows_results=False)
    return next((page for page in PAGES if page.path == path), missing)


def _missing(visit: Visit) -> Content:
    raise NothingToShow("There is no page at this address. Choose one above.")
