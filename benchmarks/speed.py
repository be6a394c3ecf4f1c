"""`nia run` from an empty store, beside its peers. Run it on an idle machine.

`python speed.py [years] [year] [--no-peers]`
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from reuters import BUILD, DATA, study_file

REPEATS = 3


def command(verb, study, home, weigh=False, **environment):
    """Wall seconds, and the peak GB of all its processes together."""
    line = [Path(sys.executable).with_name("nia"), verb, study, "--out", study.parent / "out"]
    environment = os.environ | environment | {"NIA_HOME": str(home)}
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        line, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while weigh and process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(True))))
        time.sleep(0.05)
    assert process.wait() == 0
    return time.perf_counter() - start, peak / 1e9


def nia(folder, years, home, more="", verb="run", financials=True, **options):
    """Wall seconds, the topic stage's seconds, and the peak GB."""
    files = [DATA / f"news/reuters_{year}.parquet" for year in years]
    study = study_file(folder, files, more=more, financials=financials)
    seconds, peak = command(verb, study, folder / home, **options)
    return seconds, json.loads((folder / "out/results.json").read_text())["seconds"]["topics"], peak


def peer(*arguments):
    """Wall seconds, and what it printed."""
    start = time.perf_counter()
    command = [sys.executable, Path(__file__).with_name("peers.py"), *map(str, arguments)]
    printed = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, printed


def show(name, seconds, ours=None):
    print(
        f"{name:<52}{seconds:8.1f} s" + (f"{seconds / ours:7.1f} times" if ours else ""), flush=True
    )


def three_years(folder, with_peers):
    years = 2008, 2009, 2010
    show(
        "2008-2010, first run (no converted model or broker)",
        nia(folder, years, "first", NIA_CACHE=str(folder / "cache"))[0],
    )
    print(f"2008-2010, peak memory: {nia(folder, years, 'weighed', weigh=True)[2]:.2f} GB")
    whole = median(nia(folder, years, f"whole{i}")[0] for i in range(REPEATS))
    show("2008-2010", whole)
    rerun = median(
        nia(folder, years, f"whole{i}", "impact.windows = [[-2, 2], [0, 5]]")[0]
        for i in range(REPEATS)
    )
    show(f"2008-2010, rerun with other windows ({rerun / whole:.0%})", rerun)
    scans = [nia(folder, years, "whole0", "", "scan", False)[0] for _ in range(1 + REPEATS)]
    show("2008-2010, a scan of the S&P 500 after that study", scans[0])
    show(f"2008-2010, the scan once enriched ({median(scans[1:]) / whole:.0%})", median(scans[1:]))
    if with_peers:
        seconds = float(peer("embedding", "2008,2009,2010", 3000)[1])
        show("2008-2010, sentence-transformers embedding", seconds, whole)


def one_year(folder, with_peers):
    """nia runs before its peers and after them, since a shared machine's speed drifts."""
    runs, peers = [nia(folder, [2009], f"before{i}") for i in range(REPEATS)], None
    if with_peers:
        if not (BUILD / "model2vec").exists():
            peer("distil")
        stock = peer("stock_stack", 2009, folder / "out/mentions.csv")[0]
        peers = stock, float(peer("model2vec_topics", 2009)[1])
    runs += [nia(folder, [2009], f"after{i}") for i in range(REPEATS)]
    year, topics, _ = map(median, zip(*runs, strict=True))
    show(f"2009 ({min(runs)[0]:.1f} to {max(runs)[0]:.1f})", year)
    show("2009, topic stage", topics)
    if peers:
        show("2009, stock stack", peers[0], year)
        show("2009, BERTopic on model2vec vectors", peers[1], topics)


if __name__ == "__main__":
    parts = {"years": three_years, "year": one_year}
    for name in [word for word in sys.argv if word in parts] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), "--no-peers" not in sys.argv)
