"""Generated news and prices for `nia demo`. No company, story or price in them is real."""

import random
import tomllib
from pathlib import Path

import exchange_calendars
import numpy as np
import pandas as pd

from nia.contracts.study import Study

STORIES = tomllib.loads((Path(__file__).parent / "demo.toml").read_text())
PLANTED = -0.03
"""What a recall does to the price on its day 0. No other kind of news does anything."""
STORIES_A_KIND = 120
NEWS_SEED, PRICE_SEED = 1, 2


def recalls() -> Study:
    """The study with the planted effect."""
    return Study(**tomllib.loads(STORIES["studies"]["recalls"] + STORIES["studies"]["both"]))


def write_demo(folder: Path) -> tuple[Path, Path]:
    """Write the inputs, and return the study with the planted effect and the one with none."""
    chance, noise = random.Random(NEWS_SEED), np.random.default_rng(PRICE_SEED)
    names = {name[:4].upper(): name for name in STORIES["companies"]}
    sessions = exchange_calendars.get_calendar(
        "XNYS", start="2021-01-04", end="2024-12-31"
    ).sessions
    market = noise.normal(0.0003, 0.01, (len(sessions), 1))
    own = noise.normal(0, 0.014, (len(sessions), len(names)))
    returns = pd.DataFrame(
        market * noise.uniform(0.6, 1.4, len(names)) + own, sessions, list(names)
    )
    news = []
    for kind, wording in STORIES["kinds"].items():
        for _ in range(STORIES_A_KIND):
            ticker, day0 = chance.choice(list(names)), chance.randrange(260, len(sessions) - 25)
            if kind == "recall":
                returns.loc[sessions[day0], ticker] += PLANTED
            # A third of the stories break after the close, on the evening before day 0.
            day, hour = (
                (day0 - 1, 17) if chance.random() < 1 / 3 else (day0, chance.randrange(7, 15))
            )
            blanks = {blank: chance.choice(words) for blank, words in STORIES["blanks"].items()}
            blanks |= {"company": names[ticker], "number": chance.randrange(12, 95)}
            body = [chance.choice(wording["leads"]), *chance.sample(wording["details"], 2)]
            news.append(
                {
                    "published": f"{sessions[day]:%Y-%m-%d} {hour:02}:{chance.randrange(60):02}",
                    "title": chance.choice(wording["titles"]).format_map(blanks),
                    "body": " ".join(body).format_map(blanks),
                    "source": "generated",
                }
            )
    folder.mkdir(parents=True, exist_ok=True)
    articles = (
        pd.DataFrame(news).sort_values("published", ignore_index=True).rename("generated-{}".format)
    )
    articles.to_csv(folder / "news.csv", index_label="id")
    prices = 100 * (1 + returns.assign(INDEX=market)).cumprod()
    prices.round(4).to_csv(folder / "prices.csv", index_label="date")
    pd.Series(names, name="name").to_csv(folder / "companies.csv", index_label="ticker")
    studies = folder / "recalls.toml", folder / "offices.toml"
    for path in studies:
        path.write_text(STORIES["studies"][path.stem] + STORIES["studies"]["both"])
    return studies
