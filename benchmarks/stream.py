"""Reuters' 2011 replayed through `nia up`, beside its peers. Run it on an idle machine.

`python stream.py [throughput] [ways] [latency] [agreement] [cores] [flat]`
"""

import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from reuters import DATA, replay, study_file
from rig.faults import insist
from rig.servers import wait_until
from rig.site import Listener, Site
from speed import peer


def pace(site, articles, way="post", size=100, to="wire"):
    """Articles a second, from the first push until a consumer has heard of every one."""
    with Listener(site, keep=lambda article: None) as listener:
        start = time.monotonic()
        for at in range(0, len(articles), size):
            insist(lambda some: getattr(site, way)(some, to), articles[at : at + size])
        wait_until(lambda: len(listener.first) >= len(articles), 1800, 0.25)
    return len(articles) / (max(listener.first.values()) - start)


def tokens_read(articles):
    """By the sentiment model. Topics and linking read whole articles, but with no neural model."""
    from nia.infra.tables.reader import read_table
    from nia.workers.entities import companies
    from nia.workers.entities.linker import Linker
    from nia.workers.entities.mentions import mentions_in
    from nia.workers.sentiment.models.builtin import MAX_TOKENS, WEIGHTS
    from nia.workers.sentiment.passages import passages
    from nia.workers.text.encoder import encoder

    listed = read_table("built-in.csv", companies.DIRECTORY.read_bytes(), companies.LAYOUT)
    linker, texts = Linker(companies.read_companies(listed)), []
    rows = list(
        pd.DataFrame(articles).astype({"published": "M8[us, UTC]"}).assign(tickers="").itertuples()
    )
    for row, found in zip(rows, mentions_in(linker, rows), strict=True):
        named = {mention.ticker: mention.spans for mention in found}
        targets = ["", *(mention.ticker for mention in found if mention.relevance >= 50)]
        texts += {p.hidden for own in targets for p in passages(row.title, row.body, named, own)}
    return sum(map(len, encoder(WEIGHTS).tokens(texts, MAX_TOKENS))) / len(articles)


def throughput(folder):
    articles = replay()
    with Site(folder).up() as site:
        ours = pace(site, articles)
    print(f"nia, lists of 100: {ours:.0f} a second, {tokens_read(articles):.0f} tokens")
    peers = ("stock_stream", 300), ("int8_stream", 3000, 256), ("int8_stream", 3000, 128)
    for arguments in peers:
        rate, tokens = map(float, peer(*arguments)[1].splitlines()[-1].split())
        print(
            f"{arguments}: {rate:.1f} a second, {tokens:.0f} tokens; nia is {ours / rate:.1f} times"
        )


def ways(folder):
    for way, size in (("post", 1), ("xadd", 100), ("enqueue", 100)):
        with Site(folder / way).up() as site:
            print(f"{way}, {size} at a time: {pace(site, replay()[:5000], way, size):.0f} a second")


def latency(folder):
    articles = iter(replay())

    def measure(name, goes_on):
        sent, start = {}, time.monotonic()
        with Listener(site, keep=lambda article: None) as listener:
            while goes_on(len(sent)):
                article, due = next(articles), start + len(sent) / 10
                time.sleep(max(due - time.monotonic(), 0))
                sent["wire", article["id"]] = due  # so a slow reply counts against the next too
                assert site.post(article).status_code == 202
            wait_until(lambda: sent.keys() <= listener.first.keys())
        waits = [1000 * (listener.first[key] - due) for key, due in sent.items()]
        p50, p99, worst = np.percentile(waits, [50, 99, 100])
        print(f"{name}: {len(waits)} articles, p50 {p50:.0f}, p99 {p99:.0f}, max {worst:.0f} ms")

    with Site(folder).up() as site:
        measure("From an empty store, through the first fit", lambda sent: sent < 1200)
        backfill = site.start("import", DATA / "news/reuters_2012.parquet", "--collection", "old")
        measure("While 2012 is imported and fitted", lambda _: backfill.poll() is None)
        assert backfill.returncode == 0


def agreement(folder):
    """Each has its own store. The stream's model waits for the whole year, as a study's does."""
    articles, file = replay(), DATA / "news/reuters_2011.parquet"
    (folder / "profile.toml").write_text(
        f"entities.companies = '{DATA}/companies/sp500_2013.csv'\nlive.fit_after = {len(articles)}"
    )
    with Site(folder / "stream").up() as site:
        site.nia("import", "--collection", "wire", "--profile", folder / "profile.toml")
        pace(site, articles, size=37)
        wait_until(lambda: not any(q["oldest_seconds"] for q in site.status()["queues"].values()))
        streamed = {article["id"]: article for article in site.export()}
    study = study_file(folder, [file])
    study.write_text(
        study.read_text()
        .replace(', sector = "Financials"', "")
        .replace("topics.about", "topics = {}#")
    )
    Site(folder / "study").nia("run", study, "--out", folder / "out")
    topics, mentions = (
        pd.read_csv(folder / f"out/{name}.csv") for name in ("articles", "mentions")
    )
    same = sum(streamed[id]["topic"] == topic for id, topic in topics[["id", "topic"]].to_numpy())
    print(f"Topics: {same:,} of {len(topics):,} equal")
    columns = ["ticker", "relevance", "sentiment", "label"]
    ours = {(id, *map(m.get, columns)) for id in topics["id"] for m in streamed[id]["mentions"]}
    theirs = set(mentions[["article_id", *columns]].itertuples(index=False, name=None))
    print(f"Mentions with their tones: {len(ours & theirs):,} of {len(ours | theirs):,} equal")


def cores(folder):
    rates = {}
    for count in (1, 2):
        psutil.Process().cpu_affinity(list(range(count)))  # the pusher and the consumer too
        with Site(folder / str(count)).up() as site:
            rates[count] = pace(site, replay())
    print(f"One core {rates[1]:.0f} a second, two {rates[2]:.0f}: {rates[2] / rates[1]:.2f} times")


def flat(folder, total=500_000, parts=5):
    """Headlines of all five years, each used several times under new ids, with sentiment off."""
    titles = pd.concat(map(pd.read_parquet, sorted(DATA.glob("news/*.parquet"))))["title"].tolist()
    (folder / "profile.toml").write_text("live.sentiment = false")
    start, peaks, on = pd.Timestamp("2011-01-01", tz="UTC"), [0], True

    def weigh():
        while on:
            with suppress(psutil.Error):
                family = site.process.children(recursive=True)
                peaks[-1] = max(peaks[-1], sum(p.memory_full_info().pss for p in family) / 1e9)
            time.sleep(1)

    def article(n):
        when = (start + pd.Timedelta(minutes=n)).isoformat()
        return {"id": str(n), "published": when, "title": f"{titles[n % len(titles)]} ({n})"}

    with Site(folder).up() as site:
        site.nia("import", "--collection", "wire", "--profile", folder / "profile.toml")
        threading.Thread(target=weigh, daemon=True).start()
        for first in range(0, total, size := total // parts):
            articles, began = list(map(article, range(first, first + size))), time.monotonic()
            for at in range(0, size, 500):
                insist(site.post, articles[at : at + 500])
            wait_until(
                lambda: "nia_backlog_articles 0.0" in site.http.get("/metrics").text, 900, 0.5
            )
            each = 1e6 * (time.monotonic() - began) / size
            print(
                f"To {first + size:,}: {each:.0f} µs an article, peak {peaks[-1]:.2f} GB",
                flush=True,
            )
            peaks.append(0)
        on = False


if __name__ == "__main__":
    for name in sys.argv[1:] or ("throughput", "ways", "latency", "agreement", "cores", "flat"):
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
        time.sleep(1)
