"""Commands that fill and read collections."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="COLLECTION")]


@app.command("import")
def import_files(
    collection: Annotated[str, typer.Option(metavar="NAME", help="Created if need be.")],
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...")] = None,
    profile: Annotated[
        Path | None,
        typer.Option(metavar="STUDY.toml", help="How to enrich its articles, from now on."),
    ] = None,
) -> None:
    """Add news files to a collection, and enrich them."""
    from nia.producers import importing, terminal

    with terminal.progress() as watch:
        imported = importing.import_files(files or [], collection, profile, watch)
    terminal.show_import(imported)


@app.command()
def export(
    name: Name,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .jsonl, .csv or .parquet file.")],
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="What was known then: 2027-01-04T09:30:00-05:00."),
    ] = None,
    after: Annotated[
        int | None,
        typer.Option(metavar="SEQUENCE", min=0, help="Every announcement since that one."),
    ] = None,
) -> None:
    """Write a collection's articles with their topics, companies and sentiment."""
    from nia.producers import exporting

    count, unenriched, sequence = exporting.export(name, out, as_of, after)
    print(f"Wrote {count:,} {'articles' if after is None else 'announcements'}: {out}")
    if unenriched and not as_of:
        print(
            f"{unenriched:,} of them are not enriched yet. `nia up` finishes them, and so does "
            "running an interrupted import again; `nia jobs` shows any that failed."
        )
    if not as_of:
        print(f"To catch up later: --after {sequence}")
