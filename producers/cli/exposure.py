"""Commands on exposure to a theme."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from nia.contracts.errors import InputError
from nia.infra.dictionaries import BUILT_IN
from nia.producers.cli.studies import OUT, Folder, StudyFile

app = typer.Typer()
exposure = typer.Typer(help="How much of a firm's text is about a theme.", no_args_is_help=True)
app.add_typer(exposure, name="exposure")
NAMED = f"A file with a term a line, or one of {', '.join(BUILT_IN)}."
Dictionary = Annotated[str, typer.Option(metavar="FILE", help=NAMED)]
Table = Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .jsonl or .parquet file.")]
ROWS_SHOWN = 20


def _file(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=help)
    return option


@exposure.command()
def score(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="With `ticker`, `published` and `body`.")
    ],
    dictionary: Dictionary,
    out: Table,
    measure: Annotated[
        str, typer.Option(help="share, hassan, flynn-sastry, andreicovici, sautner or li.")
    ] = "share",
    period: Annotated[str, typer.Option(help="month, quarter or year.")] = "quarter",
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the validation report here.")
    ] = None,
    companies: Annotated[Path | None, _file("A company list, for the report's sectors.")] = None,
    compare: Annotated[Path | None, _file("Another measure, for the report to correlate.")] = None,
    tone_words: Annotated[Path | None, _file("For sautner, as Loughran and McDonald's.")] = None,
) -> None:
    """Write each firm's exposure in each period, from documents such as call transcripts."""
    from nia.producers import client, exposure, terminal

    if (companies or compare) and not report:
        raise InputError("--companies and --compare are for the report. Add --report DIR.")
    with terminal.progress() as watch:
        found, aside = exposure.score(
            files, out, companies=companies, report=report, watch=watch, dictionary=dictionary,
            measure=measure, period=period, compare=compare, tone_words=tone_words,
        )  # fmt: skip
    for file, row, reason in client.frame_of(aside).head(ROWS_SHOWN).to_numpy():
        print(terminal.printable(f"{file}, row {row}: {reason}"), file=sys.stderr)
    terminal.show_finding(found)
    print(f"Panel: {out}" + (f"\nReport: {report / 'report.html'}" if report else ""))


@exposure.command()
def news(study: StudyFile, out: Folder = None) -> None:
    """Write the panel and the report for a study file's news, by its [exposure]."""
    from nia.producers import exposure, terminal

    out = out or OUT / f"{study.stem}-exposure"
    with terminal.progress() as watch:
        found = exposure.of_news(study, out, watch)
    terminal.show_finding(found)
    print(f"Panel: {out / 'exposure.csv'}\nReport: {out / 'report.html'}")


@exposure.command()
def classify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="With `body` or `text`.")],
    dictionary: Dictionary,
    out: Table,
) -> None:
    """Add to each document the theme of a dictionary that it matches most."""
    from nia.producers import exposure, terminal

    with terminal.progress() as watch:
        counts = exposure.classify(files, out, dictionary, watch)
    print(terminal.printable(f"{counts}: {out}"))


@exposure.command()
def build(
    way: Annotated[str, typer.Argument(help="tfidf, shared, difference, discovery or neighbours.")],
    out: Annotated[Path, _file("A new text file.")],
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXTS...]", help="For the first three ways.")
    ] = None,
    less: Annotated[list[str] | None, _file("For difference: texts of other themes.")] = None,
    seeds: Annotated[str | None, _file(f"For discovery and neighbours. {NAMED}")] = None,
    corpus: Annotated[list[str] | None, _file("Documents like those to be scored.")] = None,
    collection: Annotated[str | None, typer.Option(metavar="NAME", help="As the corpus.")] = None,
    top: Annotated[int, typer.Option(help="Terms to take, for each theme or text.")] = 200,
    words: Annotated[
        int | None, typer.Option(help="1 or 2, in a term. Default: by the way.")
    ] = None,
) -> None:
    """Build a dictionary, as a plain file to review and edit."""
    from nia.producers import exposure, terminal

    with terminal.progress() as watch:
        size = exposure.build(
            out, watch, way=way, texts=texts, less=less, seeds=seeds, corpus=corpus,
            collection=collection, top=top, words=words,
        )  # fmt: skip
    print(f"{size}: {out}. Read it, and delete the terms that do not belong.")


@exposure.command()
def show(name: Annotated[str, typer.Argument(help=f"One of {', '.join(BUILT_IN)}.")]) -> None:
    """Print a built-in dictionary, to read it or to start one of your own from."""
    if name.lower() not in BUILT_IN:
        raise InputError(f"The built-in dictionaries are {', '.join(BUILT_IN)}.")
    print(BUILT_IN[name.lower()].read_text("utf-8"), end="")
