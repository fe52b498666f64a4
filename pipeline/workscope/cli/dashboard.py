"""`workscope dashboard` and `workscope report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workscope.cli.options import DEFAULT_STUDY, StudyOption
from workscope.errors import UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.study.folder import StudyFolder

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8050

PortOption = Annotated[int, typer.Option(min=0, max=65535, metavar="P", help="The port; 0 takes any free one.")]
HostOption = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where to listen. Beyond loopback, set WORKSCOPE_PASSWORD.")
]


def dashboard(
    study: StudyOption = DEFAULT_STUDY, port: PortOption = DEFAULT_PORT, host: HostOption = DEFAULT_HOST
) -> None:
    """Serve the dashboard. New results appear without a restart."""
    from workscope.study.folder import StudyFolder

    serve(StudyFolder.open(study), host=host, port=port)


def serve(study: "StudyFolder", *, host: str = DEFAULT_HOST, port: int = DEFAULT_PORT) -> None:
    from workscope_dashboards.app import create_app
    from workscope_dashboards.serving import serve_app

    app = create_app(study)
    serve_app(app.server, "dashboard", host=host, port=port, script_hashes=app.csp_hashes())


def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The .html file to write.")],
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Write the main findings, method and credits as one HTML file that opens offline."""
    from workscope.study.atomic import replacing
    from workscope.study.folder import StudyFolder
    from workscope_dashboards.report import report_html

    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise UserError("The report is one HTML file, so end its name with .html. For a PDF, print it from a browser.")
    page = report_html(StudyFolder.open(study))
    with replacing(output) as temporary:
        temporary.write_bytes(page.encode())
    notice(f"Wrote {output}.")
