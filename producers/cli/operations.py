"""Commands for operators."""

from pathlib import Path
from typing import Annotated

import typer

from nia.contracts.errors import InputError

app = typer.Typer()
jobs = typer.Typer()
app.add_typer(jobs, name="jobs")
Json = Annotated[bool, typer.Option("--json", help="For programs.")]
Ids = Annotated[list[int] | None, typer.Argument(metavar="[ID...]", min=1, max=2**62)]


@app.command()
def status(as_json: Json = False) -> None:
    """Show the queues, the workers, the collections and what has failed."""
    from nia.producers import status

    found = status.gather()
    print(found.model_dump_json(indent=2)) if as_json else status.show(found)


@jobs.callback(invoke_without_command=True)
def list_jobs(context: typer.Context, as_json: Json = False) -> None:
    """Show the jobs that failed, and the messages that were set aside."""
    from nia.infra.store import configured_store
    from nia.producers import failures

    if not context.invoked_subcommand:
        found = failures.gather(configured_store(), None if as_json else failures.SHOWN)
        print(found.model_dump_json(indent=2)) if as_json else failures.show(found)


@jobs.command()
def retry(ids: Ids = None) -> None:
    """Try these dead jobs again, or all of them."""
    from nia.producers import failures

    print(failures.retry(ids or []))


@jobs.command()
def drop(ids: Ids = None) -> None:
    """Give these dead jobs up. Their articles stay stored."""
    from nia.producers import failures

    if not ids:
        raise InputError("Name the jobs to drop. `nia jobs` lists them.")
    print(failures.drop(ids))


@app.command()
def schemas(out: Annotated[Path, typer.Option(metavar="DIR")] = Path("schemas")) -> None:
    """Write the JSON Schemas of articles, announcements, study files and jobs."""
    from nia.contracts.schemas import json_schemas

    out.mkdir(parents=True, exist_ok=True)
    for name, text in json_schemas().items():
        (out / name).write_text(text, "utf-8")
        print(out / name)
