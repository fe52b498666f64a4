"""The publishers' files: who made each, under what licence, where it is, and how to recognise it."""

import hashlib
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import fastexcel
import polars as pl

from workscope_reference.errors import ReferenceDataError
from workscope_reference.readers import bls, exposure, microsoft, onet
from workscope_reference.readers.tabular import Reading, require


@dataclass(frozen=True)
class Source:
    url: str
    publisher: str
    licence: str
    citation: str
    reader: Callable[[bytes], Reading]
    sha256: str | None = None
    """None where the publisher replaces the file in place; the reader then checks its content."""
    other_releases: tuple[str, ...] = ()
    """Name patterns under which another release may be supplied by hand, and is checked by content alone."""
    if_missing: str | None = None
    """What the edition lacks without it. None for a file that only `workscope reproduce` reads."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def credit(self, release: str) -> str:
        return ", ".join(filter(None, [self.citation, release, self.publisher, self.licence]))

    def read(self, content: bytes, *, downloaded: bool = False) -> Reading:
        """The file's tables, or a ReferenceDataError whose text completes "it was not taken: ..."."""
        require(content, "it is empty")
        require(not content.lstrip()[:15].lower().startswith((b"<!doctype", b"<html")), "it is a web page, not data")
        if self.sha256 and (downloaded or not self.other_releases):
            # Git on Windows changes line endings.
            digests = {hashlib.sha256(form).hexdigest() for form in (content, content.replace(b"\r\n", b"\n"))}
            require(self.sha256 in digests, "its checksum differs, so it is edited, damaged or another release")
        try:
            return self.reader(content)
        except (zipfile.BadZipFile, zlib.error, fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
            raise ReferenceDataError(f"it is damaged or in another format ({str(error).splitlines()[0]})") from error


def _bls(path: str, citation: str, reader: Callable[[bytes], Reading], if_missing: str) -> Source:
    publisher = "U.S. Bureau of Labor Statistics"
    return Source(f"https://www.bls.gov/{path}", publisher, "public domain", citation, reader, if_missing=if_missing)


def _paper(name: str, reader: Callable[[bytes], Reading], sha256: str, if_missing: str | None = None) -> Source:
    return Source(
        f"https://raw.githubusercontent.com/microsoft/working-with-ai/c94a07c52fb1d88ca5d221388f06d10e1bd6d2fe/{name}",
        "Microsoft Research",
        "CC BY 4.0",
        'Tomlinson, Jaffe, Wang, Counts and Suri, "Working with AI" (arXiv 2507.07935), data release 1.1, 2025',
        reader,
        sha256,
        if_missing=if_missing,
    )


ONET = Source(
    "https://www.onetcenter.org/dl_files/database/db_29_1_text.zip",
    "U.S. Department of Labor, Employment and Training Administration",
    "CC BY 4.0",
    "O*NET Database",
    onet.read_database,
    other_releases=("db_*_text.zip",),
    if_missing="has no task text and weighs all tasks equally with no physical-task flags, as the bundled one does, "
    "so counter and telephone jobs rank too high",
)
OEWS = replace(
    _bls(
        "oes/special-requests/oesm23nat.zip",
        "Occupational Employment and Wage Statistics",
        bls.read_oews,
        "takes employment and wages from the bundled edition (May 2025), not from the paper's year (May 2023)",
    ),
    sha256="8ce5e8277c3ba68a19f468fec9b4da21170593d5ad9693a813f1afc04c80efa2",
    other_releases=("oesm??nat.zip", "national_M????_dl.xlsx"),
)
EDUCATION = _bls(
    "emp/ind-occ-matrix/occupation.xlsx", "Employment Projections", bls.read_education, "has no typical education"
)
CROSSWALK = _bls(
    "emp/classifications-crosswalks/nem-onet-to-soc-crosswalk.xlsx",
    "O*NET-SOC to National Employment Matrix crosswalk",
    bls.read_crosswalk,
    "infers from their codes which occupations BLS combines",
)
STRUCTURE = _bls(
    "soc/2018/soc_structure_2018.xlsx",
    "Standard Occupational Classification, 2018",
    bls.read_structure,
    "takes the titles of occupations and their groups from the bundled edition",
)
PHYSICAL_TASKS = _paper(
    "physical_tasks.csv",
    microsoft.read_physical_tasks,
    "d731c6f7794d87f927359696ae317e69bf642cb19aa227448b114f778408a7d5",
    "has no physical-task flags, so counter and telephone jobs rank too high",
)
ACTIVITY_METRICS = _paper(
    "iwa_metrics.csv",
    microsoft.read_activity_metrics,
    "524f718dba31c987f0d04b55d81fac84f95533a143dfb780e04e63fb831abcf2",
    "cannot compare activities with the paper's",
)
SCORES = _paper(
    "ai_applicability_scores.csv",
    microsoft.read_scores,
    "204c7e6a5ec704156212f88a6282dba7508c8b90e5df7c0d590088b2b44aa7d2",
    "cannot compare scores with the paper's",
)
OCCUPATION_METRICS = _paper(
    "soc_metrics.csv",
    microsoft.read_occupation_metrics,
    "c452eb71acf0cca7cfd236025a124802d148fed6c31f5e1baa342dd7d1babbfa",
)
PAIRS = _paper(
    "soc_to_iwas.csv", microsoft.read_pairs, "6b4fb16f36f099bbb4dd3ffb99659bbbf791389ceab4d6b23399c7a263f77246"
)
WEIGHTS = _paper(
    "soc_iwa_weights.csv", microsoft.read_weights, "f6467d16e4af622eca06ce07b3d9b12519998ca9504743e7f08c629592771891"
)
NONPHYSICAL_WEIGHTS = _paper(
    "soc_iwa_nonphysical_weights.csv",
    microsoft.read_weights,
    "42093a295d59e54ae48a23f8075269006b394b231e525ae89b71d9cc170ecd8c",
)
ELOUNDOU = Source(
    "https://raw.githubusercontent.com/openai/GPTs-are-GPTs/0471612fef3cc22b74fb884d27bff9dbd3770582/data/occ_level.csv",
    "OpenAI",
    "MIT licence",
    'Eloundou, Manning, Mishkin and Rock, "GPTs are GPTs", 2024',
    exposure.read_eloundou,
    "40c74f53de40aec91c0017d80690cbba915f83a8bb414bcf2f884692f1749acb",
    if_missing="cannot compare scores with the exposure index of Eloundou et al",
)
ANTHROPIC = Source(
    "https://huggingface.co/datasets/Anthropic/EconomicIndex/resolve/main/labor_market_impacts/job_exposure.csv",
    "Anthropic",
    "CC BY",
    "Anthropic Economic Index, labor market impacts",
    exposure.read_anthropic,
    "4f0a3adf5feeb2ec5f5d02ab18cc5e851a2a4b8470bde84c0c9335017be12d68",
    other_releases=("job_exposure.csv",),
    if_missing="cannot compare scores with the Anthropic Economic Index",
)

SOURCES = (
    ONET,
    OEWS,
    EDUCATION,
    CROSSWALK,
    STRUCTURE,
    PHYSICAL_TASKS,
    ACTIVITY_METRICS,
    SCORES,
    OCCUPATION_METRICS,
    PAIRS,
    WEIGHTS,
    NONPHYSICAL_WEIGHTS,
    ELOUNDOU,
    ANTHROPIC,
)
