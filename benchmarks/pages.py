"""The app's pages and the API's lists, on all five years. The store is kept for the next run."""

import random
import time
from urllib.parse import quote

import numpy as np
from reuters import BUILD, DATA, LEGAL
from rig.servers import wait_until
from rig.site import Site

REQUESTS = 60
OWN = "/collections/reuters"
WORDS = "bank oil+prices lawsuit recall zzzz the greek+debt+default apple a".split()
TICKERS = "BAC AAPL GS XOM KO ZZZ".split()
TONE = {"model": "lexicon"}  # a page reads as much whichever model scored it
STUDY = {
    "news": {"collection": "reuters"},
    "market": {"prices": "us.parquet", "benchmark": "^GSPC"},
}


def main(site):
    def get(path):
        return site.http.get(path).raise_for_status()

    def done(path, body=None):
        job = site.http.post(path, json=body).raise_for_status().json()["id"]
        wait_until(lambda: get(f"/v1/jobs/{job}").json()["state"] == "done", 1800, 0.5)
        return job

    def is_caught_up():
        found = get(f"/v1{OWN}").json()
        return found["topics"] and not found["behind"] and found

    for kind, pattern in (("news", "news/*.parquet"), ("prices", "prices/us.parquet")):
        for path in DATA.glob(pattern):
            file = {"file": (path.name, path.read_bytes())}
            site.http.post("/v1/uploads", files=file, data={"kind": kind}).raise_for_status()
    done(f"/v1{OWN}/imports", {"files": "reuters_*", "profile": {"sentiment": TONE}})
    size = wait_until(is_caught_up, 3600, 2)["articles"]
    done(f"/v1{OWN}/topic-reports")
    every = done("/v1/studies", STUDY | {"name": "All news", "impact": {"min_gap": 0}})
    chosen = {"topics": {"about": LEGAL}, "sentiment": TONE | {"keep": "negative"}}
    legal = done("/v1/studies", STUDY | chosen | {"name": "Bad legal news"})
    scan = done("/v1/scans", STUDY | {"name": "Every kind of news", "sentiment": TONE})
    topics = [topic["topic"] for topic in get(f"/v1{OWN}/topics?limit=1000").json()["items"]]
    ids = [a["id"] for a in get(f"/v1{OWN}/articles?offset=30000&limit=200").json()["items"]]
    events = get(f"/v1/studies/{every}").json()["summary"]["funnel"][-1]["count"]
    print(f"{size:,} articles, {len(topics)} topics, and a study of {events:,} events")

    chance, worst = random.Random(0), 0
    blanks = {
        "word": WORDS,
        "ticker": TICKERS,
        "topic": topics,
        "id": list(map(quote, ids)),
        "offset": range(size),
        "event": range(events),
        "year": range(2008, 2013),
    }
    filters = ["", "?offset={offset}", "?q={word}", "?ticker={ticker}", "?topic={topic}"]
    filters.append("?q={word}&ticker={ticker}&from={year}-01-01&to={year}-12-31")
    both = [f"{OWN}/topics", f"{OWN}/topics?q={{word}}", f"{OWN}/topics/{{topic}}", "/studies"]
    both += [f"/studies/{every}{end}" for end in ("", "/events?offset={event}", "/events/{event}")]
    for address in (
        *("/", "/files", "/studies/new", "/themes", "/operations", "/docs", f"/studies/{scan}"),
        *(f"/compare?study={every}&study={legal}", f"{OWN}/live", f"{OWN}/article?id={{id}}"),
        *(OWN + end for end in filters),
        *both,
        *(
            f"/v1{path}"
            for path in ("/collections", "/uploads", "/jobs", f"{OWN}/companies", *both)
        ),
        *(f"/v1{OWN}/articles{end}" for end in filters),
    ):
        times = []
        for _ in range(REQUESTS):
            filled = address.format(**{name: chance.choice(own) for name, own in blanks.items()})
            start = time.perf_counter()
            get(filled)
            times.append(1000 * (time.perf_counter() - start))
        median, p95 = np.percentile(times, (50, 95))
        worst = max(worst, p95)
        print(
            f"median {median:4.0f}  p95 {p95:4.0f}  first {times[0]:4.0f} ms  {address}", flush=True
        )
    print(f"The worst p95: {worst:.0f} ms")


if __name__ == "__main__":
    with Site(BUILD / "pages").up() as site:
        main(site)
