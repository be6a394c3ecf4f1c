"""How often the tests fire on real returns: with no effect, with a planted one, and in a scan.

`python false_alarms.py [size] [power] [scan]`
"""

import sys
import tempfile
from functools import cache
from os import environ
from pathlib import Path

import numpy as np
import pandas as pd
from reuters import BUILD, DATA, LEGAL, prices, study_file
from rig.markets import lined_up

from nia import producers
from nia.contracts.study import Impact
from nia.workers.impact import scan
from nia.workers.impact.fit import fit_events
from nia.workers.impact.headline import headline, mean_test
from nia.workers.impact.significance import Sample, Shared, bmp, kolari_pynnonen
from nia.workers.integration.panel import Events

SAMPLES, SHIFTS, AT_ONCE = 5000, 200, 100_000
IMPACT = Impact(windows=[(-1, 1), (0, 0), (-20, 20)])
chance = np.random.default_rng(0)

SECTORS = pd.read_csv(DATA / "companies/sp500_2013.csv").set_index("Symbol")["Sector"]
_every = pd.DataFrame({"ticker": SECTORS.index, "published": "2010-01-04"})
(_listed, PANEL, *_), _ = lined_up(
    _every, prices(), impact={"horizons": 2500, "estimation": (-2500, -21)}
)
FIRM = _listed.query("firm >= 0").set_index("ticker")["firm"]
IN_SECTOR = {name: firms.to_numpy() for name, firms in FIRM.groupby(SECTORS)}
LARGE = [name for name, firms in IN_SECTOR.items() if len(firms) >= 20]
_priced = np.flatnonzero(~np.isnan(PANEL.market[0]))
FIRST, STOP = _priced[0] + 250, _priced[-1] - 20


def dates(count):
    return chance.integers(FIRST, STOP, count)


def scattered(count):
    """As in a study, one that lacks prices is dropped, so a sample may be a little smaller."""
    return chance.choice(FIRM, count), dates(count)


def sharing(sector, firms, count):
    return np.tile(chance.choice(IN_SECTOR[sector], firms, False), count), dates(count).repeat(
        firms
    )


def shifted(events, by):
    """Every date by the same number of sessions, and round from the last to the first."""
    day0 = np.searchsorted(PANEL.dates[0], pd.to_datetime(events["day0"]).to_numpy("M8[us]"))
    return FIRM[events["ticker"]].to_numpy(), FIRST + (day0 - FIRST + by) % (STOP - FIRST)


def any_shift(count=None):
    return chance.integers(42, STOP - FIRST - 41, count)


@cache
def real_events(command, about=LEGAL, more="", financials=True):
    """The used events of a study or a scan of 2008 to 2010."""
    environ["NIA_HOME"] = str(BUILD / "enriched")
    with tempfile.TemporaryDirectory() as folder:
        files = [DATA / f"news/reuters_{year}.parquet" for year in (2008, 2009, 2010)]
        study = study_file(Path(folder), files, about, more, financials)
        events = getattr(producers, command)(study).events
    return events[events["status"] == "used"].astype({"day0": "M8[us]"})


def fits(draw, count=SAMPLES):
    """Many samples are fitted at once, and then taken apart."""
    samples = [draw() for _ in range(count)]
    step = max(AT_ONCE // len(samples[0][0]), 1)
    for part in (samples[at : at + step] for at in range(0, count, step)):
        whole = fit_events(PANEL, Events(*map(np.concatenate, zip(*part, strict=True))), IMPACT)
        usable = ~np.isnan(whole.cars((-1, 1))).reshape(len(part), -1)
        for at, has in enumerate(usable):
            yield whole.take(at * len(has) + np.flatnonzero(has)), has


def size():
    legal, crowded = real_events("run"), real_events("run", more="impact.min_gap = 0")
    earnings = real_events("run", "quarterly earnings and profit results", financials=False)
    big_four = FIRM[["BAC", "C", "JPM", "WFC"]].to_numpy()
    cases = {
        "100 scattered": lambda: scattered(100),
        "100 scattered, day 0 with twice the variance": lambda: scattered(100),
        "20 scattered": lambda: scattered(20),
        "Four banks on 25 shared dates": lambda: (np.tile(big_four, 25), dates(25).repeat(4)),
        "20 financials on five shared dates": lambda: sharing("Financials", 20, 5),
        "50 financials on one date": lambda: sharing("Financials", 50, 1),
        "20 of any one sector on five shared dates": lambda: sharing(chance.choice(LARGE), 20, 5),
        "20 of any one sector on one date": lambda: sharing(chance.choice(LARGE), 20, 1),
        "20 utilities on one date": lambda: sharing("Utilities", 20, 1),
        "20 energy firms on one date": lambda: sharing("Energy", 20, 1),
        f"The legal study's {len(legal)}, shifted": lambda: shifted(legal, any_shift()),
        f"The same with no gap, {len(crowded)}": lambda: shifted(crowded, any_shift()),
        f"An earnings study's {len(earnings)}, shifted": lambda: shifted(earnings, any_shift()),
    }
    print(f"{'':<48}", *IMPACT.windows, "and by the cross-sectional t")
    for name, draw in cases.items():
        fired = []
        for fit, _ in fits(draw):
            extra = (2**0.5 - 1) * fit.cars((0, 0)) * ("twice" in name)
            cars = {window: fit.cars(window) + extra for window in IMPACT.windows}
            ours = [headline(fit, window, car).p_value for window, car in cars.items()]
            fired.append(ours + [mean_test(car[~np.isnan(car)]).p_value for car in cars.values()])
        print(
            f"{name:<48}",
            *(f"{rate:6.1%}" for rate in np.mean(np.less(fired, 0.05), 0)),
            flush=True,
        )


def power():
    print("Events, effect, window: p_value, cross-sectional t, Kolari-Pynnönen, BMP")
    for count, effect, window in [
        *((100, effect, (0, 0)) for effect in (0.0025, 0.005)),
        *((100, effect, (-1, 1)) for effect in (0.005, 0.01)),
        (20, 0.015, (-1, 1)),
        (1000, 0.0025, (-1, 1)),
        (100, 0.025, (-20, 20)),
    ]:
        fired = []
        for fit, _ in fits(lambda count=count: scattered(count), 2000):
            sample = Sample(Shared(fit), window, fit.cars(window))
            sample.standardised += effect / fit.forecast_errors(window)[sample.has]
            ours = headline(fit, window, fit.cars(window) + effect).p_value
            plain = mean_test(sample.cars + effect).p_value
            fired.append((ours, plain, kolari_pynnonen(sample)[1], bmp(sample)[1]))
        rates = (f"{rate:6.1%}" for rate in np.mean(np.less(fired, 0.05), 0))
        print(f"{count:>5} {effect:6.2%} {window!s:<10}", *rates, flush=True)


def scans():
    for name, financials in (("the S&P 500", False), ("its financials", True)):
        events, found, tested = real_events("scan", financials=financials), [], []
        for fit, has in fits(lambda events=events: shifted(events, any_shift()), SHIFTS):
            rows = scan.rank(fit, events[has], scan.later_from(events, None))
            found.append((rows["q_value"] < 0.05).any())
            tested.append(rows["p_value"].count())
        print(f"Scan of {name}, {np.mean(tested):.0f} tests: discoveries in {sum(found)}/{SHIFTS}")


if __name__ == "__main__":
    parts = {"size": size, "power": power, "scan": scans}
    for name in sys.argv[1:] or parts:
        parts[name]()
