"""Ten large stocks, trained on 2008 to 2010 and tested on 2011 and 2012; and shuffled labels."""

import time
from datetime import date

import numpy as np
from reuters import BUILD, DATA
from rig.site import Site
from sklearn.metrics import roc_auc_score

from nia.infra.artefacts import Artefacts
from nia.infra.database import Database
from nia.infra.schema import pins
from nia.infra.store import Store
from nia.workers.prediction.tasks import MODELS
from nia.workers.prediction.walk import walk_forward

TICKERS = ["AAPL", "MSFT", "XOM", "GE", "WMT", "JPM", "BAC", "GS", "BA", "T"]
STUDY = f"""
    name = "Ten large stocks"
    news.files = "{DATA}/news/*.parquet"
    entities = {{ companies = "{DATA}/companies/sp500_2013.csv", tickers = {TICKERS} }}
    market.prices = "{DATA}/prices/us.parquet"
    predict = {{ test_from = 2011-01-01, refit = "never" }}
"""

if __name__ == "__main__":
    with Site(folder := BUILD / "prediction") as site:
        (folder / "study.toml").write_text(STUDY)
        start = time.monotonic()
        print(
            site.nia("predict", "study.toml", "--out", "out"),
            f"{time.monotonic() - start:.0f} s",
            flush=True,
        )
    store = Store(Database(folder / "home", None), Artefacts(folder / "home"))
    key = store.database.rows(pins.select().filter_by(name="samples").order_by("run"))[-1].value
    samples, chance = (
        store.artefacts.get_frame(key).dropna(subset="next_return"),
        np.random.default_rng(0),
    )
    for name, (model, _) in MODELS.items():
        fit, areas = model(samples), []
        for _ in range(20):
            shuffled = samples.assign(next_return=chance.permutation(samples["next_return"]))
            found = walk_forward(shuffled, fit, date(2011, 1, 1), "never")
            areas.append(roc_auc_score(found["next_return"] > 0, found["probability"]))
        print(f"{name}: over 20 shuffles, the mean AUC is {np.mean(areas):.3f}", flush=True)
