"""The `nia` command. Each subcommand imports what it needs, so that help is instant."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nia.contracts.errors import InputError, RunError

app = typer.Typer(
    help="What does this kind of news do to these share prices, and is the effect real?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
sentiment = typer.Typer(help="Score the tone of financial text.", no_args_is_help=True)
app.add_typer(sentiment, name="sentiment")
OUT = Path("nia-out")
Folder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Default: a folder under ./nia-out.")
]


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


@app.command()
def run(study: Annotated[Path, typer.Argument(metavar="STUDY.toml")], out: Folder = None) -> None:
    """Run a study, and write its report and tables."""
    from nia.producers import client, terminal

    out = out or OUT / study.stem
    with terminal.progress() as watch:
        result = client.run(study, out, watch=watch)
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


@sentiment.command()
def score(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="With `text` and, optionally, `target`.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .jsonl or .parquet file.")],
) -> None:
    """Add a `label`, and a `score` from -1 to 1, to each row of a file."""
    from nia.producers import client, terminal

    with terminal.progress() as watch:
        count = client.score_file(file, out, watch=watch)
    print(f"Scored {count:,} texts: {out}")


@app.command()
def worker(queues: Annotated[Queue, typer.Option(help="The queue to take jobs from.")]) -> None:
    """Run one more worker, for the broker at NIA_BROKER_URL and the store in NIA_HOME."""
    from nia.infra import settings
    from nia.infra.supervisor import worker_command

    if not (url := settings.broker_url()):
        raise InputError("Set NIA_BROKER_URL to the broker that this worker should join.")
    command = worker_command(queues)
    os.execvpe(command[0], command, os.environ | {"CELERY_BROKER_URL": url})


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except Exception as error:
        known = isinstance(error, InputError | RunError | OSError)
        print(f"Error: {error if known else repr(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
