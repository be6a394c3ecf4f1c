"""Progress and results, in a terminal."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column, Table

from nia.contracts.errors import RunError
from nia.contracts.results import FEWEST_EVENTS, Finding, Summary, percent, probability

if TYPE_CHECKING:
    from nia.infra.progress import StageProgress
    from nia.producers.importing import Imported
    from nia.producers.session import Watcher

SCAN_ROWS = 15


@contextmanager
def progress() -> Iterator[Watcher]:
    """A bar for each stage; or, into a log, a line each time that the work moves on."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description:<12}"), BarColumn(), TextColumn("{task.fields[note]}")
    bars = Progress(*columns, console=console, auto_refresh=False, disable=not console.is_terminal)
    tasks: dict[str, TaskID] = {}
    logged: dict[str, int] = {}

    def watch(stages: list[StageProgress]) -> None:
        for stage, closed, total, seconds in stages:
            note = f"{closed}/{total} jobs, {seconds:.1f} s"
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, note=note)
            bars.update(tasks[stage], completed=closed, total=total, note=note)
            # A long backfill has thousands of jobs, so the lines grow further apart.
            if bars.disable and logged.get(stage, 0) * 1.2 < closed:
                logged[stage] = closed
                console.print(f"{stage:<12} {note}")
        bars.refresh()

    with bars:
        yield watch


def console() -> Console:
    """Users' text is shown as it is. In a pipe, lines are not wrapped to a terminal's width."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, highlight=False, emoji=False, width=width)


def table(*columns: str | Column) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD)


def show_rows(header: list[str], rows: Iterable[Sequence[object]]) -> None:
    shown = table(*header)
    for row in rows:
        shown.add_row(*(printable(str(cell)) for cell in row))
    console().print(shown)


def printable(text: str) -> str:
    """Without the characters that would drive a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def show_import(imported: Imported) -> None:
    counts, aside = imported.counts, imported.set_aside
    kinds = {"new": "new", "correction": "corrected", "repeat": "already there"}
    kinds["renamed"] = "new under a longer id, since another story has theirs"
    said = ", ".join(f"{counts[k]:,} {w}" for k, w in kinds.items() if counts[k] or k == "new")
    print(f"{said}. {imported.collection} has {imported.size:,} articles.")
    if aside:
        print(f"Rows set aside: {len(aside):,}.", file=sys.stderr)
    for file, row, reason in aside:
        print(printable(f"{file}, row {row}: {reason}"), file=sys.stderr)
    if imported.dead:
        raise RunError(f"Jobs that failed: {imported.dead:,}. See `nia jobs`.")


def show(summary: Summary) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"\n{summary.parameters.name}", style="bold")
    funnel = table("Funnel", Column(justify="right"), "")
    for step in summary.funnel:
        funnel.add_row(step.label, f"{step.count:,}", step.unit)
    console.print(funnel)
    rows = (_ranking if summary.ranking else _models if summary.models else _windows)(summary)
    if rows.row_count:
        console.print(rows, "")
    show_finding(summary)


def show_finding(summary: Finding) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(printable(f"{summary.headline}."), style="bold")
    console.print(printable(summary.finding), *map(printable, summary.notes), sep="\n")


def _windows(summary: Summary) -> Table:
    windows = _tight(["Window"], ["n", "MCAR", "Median", "95% interval", "p", "Adj. p", "K-P p"])
    for row in (row for row in summary.windows if row["n"]):
        tested = [f"{percent(row['ci_low'])}, {percent(row['ci_high'])}"]
        tested += [probability(row[p]) for p in ("p_value", "p_adjusted", "p_kolari_pynnonen")]
        windows.add_row(
            *(f"[{row['start']}, {row['end']}]", str(row["n"])),
            *(percent(row[name]) for name in ("mcar", "median")),
            *(tested if (row["n"] or 0) >= FEWEST_EVENTS else ["n/a"] * len(tested)),
        )
    return windows


def _ranking(summary: Summary) -> Table:
    ranking = _tight(["Topic", "Tone"], ["n", "MCAR", "q", "Later check"])
    rows: list[Any] = [row for row in summary.ranking[:SCAN_ROWS] if row["p_value"] is not None]
    for row in rows:
        ranking.add_row(
            *(printable(f"{row['topic']}: {row['label']}"), row["tone"], str(row["n"])),
            *(percent(row["mcar"]), probability(row["q_value"]), row["check"]),
        )
    return ranking


def _models(summary: Summary) -> Table:
    models = _tight(["Model"], ["AUC", "From", "To", "Adj. p", "$1,000", "Sharpe", "Drawdown"])
    forms = dict.fromkeys(("auc", "auc_low", "auc_high", "p_adjusted"), ".3f")
    forms |= {"value": ",.0f", "sharpe": ".2f", "drawdown": ".1%"}
    for row in summary.models:
        cells = ("" if row[key] is None else format(row[key], form) for key, form in forms.items())
        models.add_row(str(row["model"]), *cells)
    return models


def _tight(words: list[str], numbers: list[str]) -> Table:
    columns = (Column(name, justify="right", no_wrap=True) for name in numbers)
    return Table(*words, *columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
