"""The `nia` command. Each subcommand imports what it needs, so that help is instant."""

import sys

import typer

from nia.contracts.errors import InputError, RunError
from nia.producers.cli import collections, exposure, operations, parts, sentiment, studies, topics

app = typer.Typer(
    help="What does this kind of news do to these share prices, and is the effect real?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (studies, collections, topics, sentiment, exposure, parts, operations):
    app.add_typer(module.app)


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="nia")
    except Exception as error:
        from nia.infra.logs import redact

        known = isinstance(error, InputError | RunError | OSError)
        print(redact(f"Error: {error if known else repr(error)}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
