"""Two other published indices of occupations' exposure to AI."""

from workscope_reference.readers.tabular import (
    Reading,
    named_columns,
    one_row_per_occupation,
    read_text_table,
    with_numbers,
)


def read_eloundou(content: bytes) -> Reading:
    """People's ratings of direct exposure (alpha), by O*NET occupation."""
    rows = named_columns(read_text_table(content), onet_code="O*NET-SOC Code", eloundou="human_rating_alpha")
    return Reading({"eloundou": one_row_per_occupation(with_numbers(rows, "eloundou"), "onet_code")})


def read_anthropic(content: bytes) -> Reading:
    rows = named_columns(read_text_table(content), soc_code="occ_code", anthropic="observed_exposure")
    return Reading({"anthropic": one_row_per_occupation(with_numbers(rows, "anthropic"))})
