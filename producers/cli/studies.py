"""Commands that run studies."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
standing = typer.Typer(help="Studies that `nia up` reruns on a timer.", no_args_is_help=True)
app.add_typer(standing, name="standing")
OUT = Path("nia-out")
StudyFile = Annotated[Path, typer.Argument(metavar="STUDY.toml")]
Folder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Default: a folder under ./nia-out.")
]


@app.command()
def run(study: StudyFile, out: Folder = None) -> None:
    """Run a study, and write its report and tables."""
    from nia.producers import client, terminal

    out = out or OUT / study.stem
    with terminal.progress() as watch:
        result = client.run(study, out, watch=watch)
    terminal.show(result.summary)
    print(f"\nReport: {out / 'report.html'}")


@app.command()
def scan(study: StudyFile, out: Folder = None) -> None:
    """Rank every topic and tone of a study's news by its impact on prices."""
    from nia.producers import client, terminal

    out = out or OUT / f"{study.stem}-scan"
    with terminal.progress() as watch:
        result = client.scan(study, out, watch=watch)
    terminal.show(result.summary)
    print(f"\nReport: {out / 'report.html'}\nA study file for each row: {out / 'studies'}")


@app.command()
def predict(study: StudyFile, out: Folder = None) -> None:
    """Test whether a study's news predicts the next day's direction, and trade on it."""
    from nia.producers import client, terminal

    out = out or OUT / f"{study.stem}-prediction"
    with terminal.progress() as watch:
        result = client.predict(study, out, watch=watch)
    terminal.show(result.summary)
    print(f"\nReport: {out / 'report.html'}")


@app.command()
def demo(out: Folder = None) -> None:
    """Run two studies on generated news and prices: one with a planted effect, one with none."""
    from nia.infra.deployment import attached
    from nia.producers.demo import write_demo

    out = out or OUT / "demo"
    with attached():  # one set of workers for both
        planted, control = write_demo(out / "generated")
        run(planted, out)
        run(control, out / "no-effect")


@standing.command()
def add(
    study: StudyFile,
    every: Annotated[str, typer.Option(metavar="TIME", help="Such as 30s, 15m, 2h or 1d.")] = "15m",
    name: Annotated[str | None, typer.Option(help="Default: the file's name.")] = None,
    out: Folder = None,
) -> None:
    """Run a study now, and again whenever its news, its prices or its file have changed."""
    from nia.producers import standing, terminal

    name = name or study.stem
    out = out or OUT / study.stem
    with terminal.progress() as watch:
        result = standing.add(name, study, out, standing.seconds_in(every), watch)
    terminal.show(result.summary)
    print(f"\nReport: {out / 'report.html'}\n`nia up` checks {name} every {every}.")


@standing.command("list")
def list_studies() -> None:
    """Show each standing study, and whether its last rerun failed."""
    from nia.infra import monitor
    from nia.infra.store import configured_store
    from nia.producers import status

    status.show_standing(monitor.status(configured_store().database), or_say_none=True)


@standing.command()
def remove(name: str) -> None:
    """Stop rerunning a study. Its last report stays."""
    from nia.producers import standing

    standing.remove(name)
    print(f"Removed {name}.")
