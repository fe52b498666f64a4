"""What follows from the numbering of the 2018 Standard Occupational Classification."""

from collections.abc import Iterable

import polars as pl

_MINOR_GROUPS_IN_HUNDREDS = ["15-12", "31-11", "51-51"]


def major_code(code: pl.Expr) -> pl.Expr:
    return code.str.head(3) + "0000"


def minor_code(code: pl.Expr) -> pl.Expr:
    return (
        pl.when(code.str.head(5).is_in(_MINOR_GROUPS_IN_HUNDREDS))
        .then(code.str.head(5) + "00")
        .otherwise(code.str.head(4) + "000")
    )


def infer_crosswalk(onet_codes: Iterable[str], reported_codes: Iterable[str]) -> pl.DataFrame:
    """onet_code, soc_code, for when BLS's own crosswalk is not at hand.

    BLS reports a few occupations only in combination. Such a combination has a code in the same broad group
    that no O*NET occupation has, and that does not end in 9 ("all other").
    """
    own_codes = {code: code[:7] for code in sorted(onet_codes)}
    reported = set(reported_codes)
    combined = {code[:6]: code for code in sorted(reported - set(own_codes.values())) if not code.endswith("9")}
    rows = [(onet, own if own in reported else combined.get(own[:6], own)) for onet, own in own_codes.items()]
    return pl.DataFrame(rows, schema=["onet_code", "soc_code"], orient="row")
