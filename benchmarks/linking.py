"""Company linking against Reuters' tags, beside plain name matching: `python linking.py [YEAR]`."""

import re
import sys
import time

import ahocorasick
from reuters import DATA, news

from nia.contracts.study import Entities
from nia.infra.tables.reader import read_table
from nia.workers.entities.companies import LAYOUT, read_companies
from nia.workers.entities.linker import Linker
from nia.workers.entities.mentions import mentions_in
from nia.workers.entities.names import LEGAL


def companies(name):
    return read_companies(read_table(name, (DATA / "companies" / name).read_bytes(), LAYOUT))


def tagged(year, listed):
    """The articles that have tags, without them; and each pair of a row and a listed ticker."""
    articles = news(year).assign(tickers="")
    articles["body"] = articles["body"].str.replace(r" <?\w+\.(?:N|O|OQ)\b>?", "", regex=True)
    articles = list(articles[articles["gold_rics"].map(len) > 0].itertuples())
    tickers, truth = {company.ticker for company in listed}, set()
    for row, article in enumerate(articles):
        for code in article.gold_rics:
            name, _, exchange = code.partition(".")
            ticker = re.sub(r"[ab]$", "-B", name)
            if exchange in ("N", "O", "OQ") and ticker in tickers:
                truth.add((row, ticker))
    return articles, truth


def plain_matcher(listed):
    """Each name less its legal form, as whole words, by Aho-Corasick."""
    names = ahocorasick.Automaton()
    for company in listed:
        name = re.sub(rf"(?i)(?:,? (?:& )?(?:{'|'.join(LEGAL)})\.?)+$", "", company.name)
        names.add_word(name, (len(name), company.ticker))
    names.make_automaton()

    def match(article):
        text = f" {article.title}\n{article.body} "
        return {
            ticker: 100
            for end, (length, ticker) in names.iter(text)
            if not (text[end - length].isalnum() or text[end + 1].isalnum())
        }

    return lambda articles: list(map(match, articles))


def ours(listed):
    linker = Linker(listed)
    return lambda articles: [
        {mention.ticker: mention.relevance for mention in found}
        for found in mentions_in(linker, articles)
    ]


def timed(match, articles):
    seconds = []
    for _ in range(5):
        start, found = time.process_time(), match(articles)
        seconds.append(time.process_time() - start)
    return found, len(articles) / sorted(seconds)[2]


def show(name, found, speed, truth, least=0):
    pairs = {
        (row, t) for row, own in enumerate(found) for t, score in own.items() if score >= least
    }
    right = len(pairs & truth)
    print(
        f"{name:<28} precision {right / len(pairs):.3f} recall {right / len(truth):.3f}",
        f"{speed:,.0f}/s",
    )


if __name__ == "__main__":
    listed = companies("sp500_2013.csv")
    articles, truth = tagged(sys.argv[1] if sys.argv[1:] else 2012, listed)
    print(f"{len(articles):,} articles, {len(truth):,} tags")
    show("plain name matching", *timed(plain_matcher(listed), articles), truth)
    found = timed(ours(listed), articles)
    for least in (0, Entities().min_relevance):
        show(f"nia, min_relevance = {least}", *found, truth, least)
    if "--few" not in sys.argv:
        many = companies("sec_2024.json.gz")
        print(f"nia, {len(many):,} companies: {timed(ours(many), articles)[1]:,.0f}/s")
