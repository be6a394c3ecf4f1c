"""100,000 events, beside the Python package `eventstudy`. Run it on an idle machine.

`python events.py [--no-peer]`. Each part runs in a process of its own.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from reuters import prices
from speed import command

COUNTS, REPEATS = (10_000, 100_000), 3


def write_inputs(folder):
    """The firms with no gap, since one missing price turns the peer's result to NaN."""
    wide = prices().pivot(index="date", columns="ticker", values="price")
    wide = wide.dropna(subset="^GSPC").dropna(axis=1)
    wide.to_csv(folder / "prices.csv")
    wide.pct_change()[1:].to_csv(folder / "returns.csv")
    wide.melt(value_name="price", ignore_index=False).reset_index().to_parquet(
        folder / "prices.parquet"
    )
    cells = pd.MultiIndex.from_product([wide.columns.drop("^GSPC"), wide.index[260:-25]])
    for count in COUNTS:
        chosen = cells[np.random.default_rng(0).choice(len(cells), count, replace=False)]
        chosen.to_frame().to_csv(folder / f"{count}.csv", index=False)
        for kind in ("parquet", "csv"):
            (folder / f"{count}-{kind}.toml").write_text(
                f'events.file = "{count}.csv"\nmarket.prices = "prices.{kind}"\nimpact.min_gap = 0'
            )


def peer(folder, count):
    """The market model, daily abnormal returns, and a t test of the CAR to each day."""
    import eventstudy

    eventstudy.Single.import_returns(folder / "returns.csv")
    events = [
        {"security_ticker": ticker, "market_ticker": "^GSPC", "event_date": np.datetime64(date)}
        for ticker, date in pd.read_csv(folder / f"{count}.csv").to_numpy()
    ]
    start, model = time.perf_counter(), eventstudy.Single.market_model
    found = eventstudy.Multiple.from_list(events, model, (-20, 20), 230, 0)
    found.results()
    return found.CAAR[-1], time.perf_counter() - start


def ours(folder, count):
    """The same job from prices, with day 0 and the checks of each event; and then every test."""
    from rig.markets import calendar, lined_up

    from nia.workers.impact.fit import fit_events
    from nia.workers.impact.windows import curve, summarise_windows
    from nia.workers.integration.events import located

    table = pd.read_parquet(folder / "prices.parquet").astype({"ticker": "category"})
    events = pd.read_csv(folder / f"{count}.csv", parse_dates=["date"])
    calendar("XNYS", 2005, 2015)  # a worker has it stored
    start = time.perf_counter()
    (events, panel, *_), impact = lined_up(
        events.rename(columns={"date": "published"}),
        table.assign(volume=np.nan),
        impact={"min_gap": 0},
        market={"real_moves": list(table["ticker"].cat.categories)},  # as the peer takes them
    )
    fit = fit_events(panel, located(events[events["reason"] == ""]), impact)
    mcar, same_job = curve(fit)["mcar"].iloc[-1], time.perf_counter() - start
    summarise_windows(fit)
    return mcar, same_job, time.perf_counter() - start


def apart(part, folder, count):
    """Its results, then its process's whole seconds and peak GB."""
    start, threads = time.perf_counter(), ["env", "OPENBLAS_NUM_THREADS=1"]
    printed = subprocess.check_output(
        [*threads, sys.executable, __file__, part, folder, str(count)]
    )
    *results, peak = map(float, printed.split())
    return *results, time.perf_counter() - start, peak


def main(folder):
    write_inputs(folder)
    for count in COUNTS:
        rows, theirs, whole = [], np.nan, np.nan
        if "--no-peer" not in sys.argv:
            mcar, theirs, whole, peak = apart("peer", folder, count)
            print(f"{count:,} events. eventstudy: MCAR {mcar:.4%} in {theirs:.2f} s")
            print(f"  With its start and its reading, {whole:.2f} s and {peak:.2f} GB")
        runs = [apart("ours", folder, count) for _ in range(REPEATS)]
        mcar, same_job, tests, _, peak = map(median, zip(*runs, strict=True))
        rows += [(f"The same job, MCAR {mcar:.4%}", same_job, theirs, None)]
        rows += [("With 13 more tests of nine windows", tests, theirs, peak)]
        for kind in ("parquet", "csv"):
            study = folder / f"{count}-{kind}.toml"
            seconds = median(
                command("run", study, folder / f"{study.stem}{i}")[0] for i in range(REPEATS)
            )
            peak = command("run", study, folder / f"{study.stem}-weighed", weigh=True)[1]
            rows += [(f"nia run, prices as {kind}", seconds, whole, peak)]
        for name, seconds, against, peak in rows:
            print(
                f"  {name:<40}{seconds:6.2f} s {against / seconds:6.1f} times",
                f"{peak:.2f} GB" if peak else "",
            )


if __name__ == "__main__":
    if len(sys.argv) == 4:
        found = {"peer": peer, "ours": ours}[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
        print(
            *found,
            int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e6,
        )
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
