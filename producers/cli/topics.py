"""Commands on a collection's topics."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nia.producers.cli.collections import Name
from nia.producers.cli.studies import OUT, Folder

if TYPE_CHECKING:
    from nia.contracts.topics import ModelVersion

app = typer.Typer()
topics = typer.Typer(help="Topic models of a collection.", no_args_is_help=True)
app.add_typer(topics, name="topics")
Topic = Annotated[int, typer.Argument(metavar="ID")]
View = Annotated[str | None, typer.Option(help="stories, or kinds: what happened, to whomever.")]
Counts = Annotated[
    list[int] | None,
    typer.Option("--count", metavar="K", help="Topics for lda or nmf. Repeat it to try several."),
]
Encoder = Annotated[
    str | None, typer.Option(help="A sentence-transformers model, for bertopic or top2vec.")
]
Tokens = Annotated[
    int | None, typer.Option(help="Embed only this many of each article. Default: all.")
]
NEW_SHOWN = 10


@topics.command()
def fit(
    name: Name,
    method: Annotated[
        str | None,
        typer.Option(help="fast, bertopic, top2vec, lda, nmf, or seeded by the profile."),
    ] = None,
    view: View = None,
    count: Counts = None,
    min_size: Annotated[int | None, typer.Option(help="Articles in the smallest topic.")] = None,
    encoder: Encoder = None,
    tokens: Tokens = None,
    until: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="Learn only from the news through this day.",
        ),
    ] = None,
) -> None:
    """Fit a new model, by the profile's [topics] and these options. Topics keep their ids."""
    from nia.producers import curating, terminal, topics

    options = _given(
        method=method, view=view, count=count, min_size=min_size, encoder=encoder, tokens=tokens
    )
    with terminal.progress() as watch:
        made = topics.changed(
            name, curating.fitting(options, until.date() if until else None), watch
        )
    _say(made)


@topics.command("list")
def list_topics(
    name: Name,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only the topics with these.")] = "",
) -> None:
    """Show each topic's id, label, size and words."""
    from nia.producers import terminal, topics

    if rows := [(t.topic, t.label, t.size, t.words) for t in topics.listed(name, search)]:
        terminal.show_rows(["Id", "Label", "Articles", "Words"], rows)
    else:
        print("No topic has those words.")


@topics.command()
def show(name: Name, topic: Topic) -> None:
    """Show a topic's most typical articles, and the companies and the sector that it suggests."""
    from nia.contracts.errors import InputError
    from nia.producers import curating, terminal, topics

    if topic not in (known.topic for known in topics.listed(name)):
        raise InputError(f"There is no topic {topic}. `nia topics history` shows any merger.")
    with terminal.progress() as watch:
        files = topics.reported(name, curating.exploring, None, watch)
    row, typical = (
        topics.table(files, n).query(f"topic == '{topic}'") for n in ("topics", "typical")
    )
    for column, value in row.iloc[0].items():
        print(terminal.printable(f"{column!s:<11}{value or '-'}"))
    terminal.show_rows(
        ["Published", "Typical articles", "Id"],
        [(a[:10], b, c) for a, b, c in typical[["published", "title", "id"]].to_numpy()],
    )


@topics.command()
def report(name: Name, out: Folder = None) -> None:
    """Draw the map, attention over time, the communities, and each topic's words."""
    from nia.producers import curating, terminal, topics

    out = out or OUT / f"{Path(name).name}-topics"
    with terminal.progress() as watch:
        topics.reported(name, curating.exploring, out, watch)
    print(f"Report: {out / 'report.html'}")


@topics.command()
def compare(
    name: Name,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for several. Default: all five."),
    ] = None,
    view: View = None,
    count: Counts = None,
    encoder: Encoder = None,
    tokens: Tokens = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="The NIA paper's ten models. It is slow.")
    ] = False,
    out: Folder = None,
) -> None:
    """Fit several methods on the same articles, and score them. The collection keeps its model."""
    from nia.producers import curating, terminal, topics

    out = out or OUT / f"{Path(name).name}-comparison"
    options = _given(view=view, count=count, encoder=encoder, tokens=tokens)
    asking = curating.comparing(method or (), options, paper)
    with terminal.progress() as watch:
        found = topics.table(topics.reported(name, asking, out, watch), "comparison")
    forms = {"topics": ".0f", "outliers": ".0%", "seconds": ".1f"}
    scores = found.drop(columns=["method", "problem"])
    rows = [
        [
            method,
            *(
                cell and f"{float(cell):{forms.get(str(column), '.3f')}}"
                for column, cell in row.items()
            ),
        ]
        for method, row in zip(found["method"], scores.to_dict("records"), strict=True)
    ]
    terminal.show_rows(["method", *scores], rows)
    for unfit, problem in found.query("problem != ''")[["method", "problem"]].to_numpy():
        print(terminal.printable(f"{unfit}: {problem}"))
    print(f"Report: {out / 'report.html'}")


@topics.command()
def rename(name: Name, topic: Topic, label: str) -> None:
    """Give a topic a label, which it keeps through refits."""
    if not label.strip():
        raise typer.BadParameter("the label is empty")
    _edit(name, rename=(topic, label))


@topics.command()
def merge(
    name: Name, into: Topic, others: Annotated[list[int], typer.Argument(metavar="OTHER...")]
) -> None:
    """Make other topics part of the first, now and through refits."""
    _edit(name, merge=(into, *others))


@topics.command()
def rollback(
    name: Name,
    to: Annotated[
        int | None, typer.Option(metavar="VERSION", help="Default: the one before.")
    ] = None,
) -> None:
    """Go back to an earlier version of the model."""
    _edit(name, **_given(back_to=to))


@topics.command()
def history(name: Name) -> None:
    """Show each version of the model. The last is in use."""
    from nia.producers import terminal, topics

    rows = [
        (
            v.version,
            f"{v.created:%Y-%m-%d %H:%M}",
            v.method,
            v.change,
            v.topics,
            len(v.new),
            len(v.retired),
        )
        for v in topics.history(name)
    ]
    terminal.show_rows(["Version", "UTC", "Method", "Change", "Topics", "New", "Retired"], rows)


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _edit(name: str, **change: Any) -> None:
    from nia.producers import curating, terminal, topics

    with terminal.progress() as watch:
        made = topics.changed(name, curating.editing(**change), watch)
    _say(made)


def _say(made: list[ModelVersion]) -> None:
    from nia.producers import terminal

    if not made:
        print("The model is the same as before.")
    for version in made[-1:]:
        print(
            f"{version.collection} has {version.topics:,} topic{'s' * (version.topics > 1)}: "
            f"{len(version.new):,} new, and {len(version.retired):,} retired. "
            f"Version {version.version}: {version.change}."
        )
        for topic in sorted(version.new, key=lambda topic: -topic.size)[:NEW_SHOWN]:
            print(
                terminal.printable(f"New: {topic.topic}: {topic.label} ({topic.size:,} articles)")
            )
