from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nia.contracts.errors import InputError
from nia.contracts.study import Entities
from nia.infra.tables.reader import read_table
from nia.workers.entities.companies import DIRECTORY, LAYOUT, chosen_tickers, read_companies
from nia.workers.entities.linker import Linker, Text
from nia.workers.entities.relevance import relevance
from nia.workers.entities.sieve import plain
from nia.workers.text.sentences import story

LIST = b"""Symbol,Name,Sector,Aliases,valid_to
JPM,JPMorgan Chase & Co.,Financials
GS,The Goldman Sachs Group,Financials
AIG,American Intl Group Inc,Financials
BAC,BANK OF AMERICA CORP /DE/,Financials
BRK.B,Berkshire Hathaway Class B,Financials
MTB,M & T Bank Corp,Financials
TGT,Target Corp.,Retail
SO,Southern Co,Utilities
WM,Waste Management Inc,Industrials
KO,Coca-Cola Co,Drinks,Coke
CCE,Coca-Cola Enterprises,Drinks
MKC,McCormick & Co,Food
OLD,Oldtimer Industries,Food,,2001-01-01
C,Citigroup Inc.,Financials
MCO,Moody's Corp,Financials
NE,Noble Corp,Energy
WMB,Williams Cos.,Energy
NJR,New Jersey Resources Corp,Utilities
SPXC,SPX Technologies,Industrials
JCP,Penney (J.C.),Retail
HRB,Block H&R,Retail
X,United States Steel Corp.,Industrials
EL,Estee Lauder Cos.,Retail
EBAY,eBay Inc.,Retail
DNB,Dun & Bradstreet,Industrials
CBA.AX,Commonwealth Bank of Australia,Financials
"""
COMPANIES = read_companies(read_table("list.csv", LIST, LAYOUT))


def link(title, body="", tickers="", day=date(2020, 1, 1), companies=COMPANIES):
    return Linker(companies).link([Text(f"{title}\n{story(body)}", day, tickers)])[0]


def relevant(title, body="", tickers=""):
    found = relevance(title, body, link(title, body, tickers))
    return {ticker: score for ticker, (score, _) in found.items()}


def listed(content, name="list.csv", wanted=()):
    return read_companies(read_table(name, content, LAYOUT), wanted)


@pytest.mark.parametrize(
    ("text", "tickers"),
    [
        ("J.P. Morgan Chase and Bank of America's board agree", "BAC JPM"),
        ("JPMorgan sues AIG", "AIG JPM"),
        ("Goldman ( GS.N ) settles", "GS"),
        ("Traders pile into $JPM", "JPM"),
        ("Berkshire (NYSE: BRK.B) buys M&T Bank", "BRK.B MTB"),
        ("Target raises its outlook", "TGT"),
        ("Target Raises Its Outlook", "TGT"),
        ("Shoppers return to Target", "TGT"),
        ("Coke buys a bottler", "KO"),
        ("Coca-Cola lifts prices", "KO"),
        ("Coca-Cola Enterprises lifts prices", "CCE"),
        ("Fed misses its target", ""),
        ("Fed Misses Inflation Target", ""),
        ("Fires spread in Southern California", ""),
        ("Judge Goldman retires", ""),
        ("Washington Mutual ( WM.N ) fails", ""),
        ("A guide to waste management", ""),
        ("Oldtimer Industries is remembered", ""),
        ("Barnes & Noble Inc and Williams-Sonoma report losses", ""),
        ("A storm hits New Jersey, and the index .SPX falls", ""),
        ("Shoppers leave J.C. Penney and H&R Block", "HRB JCP"),
        ("U.S. Steel idles a mill", "X"),
        ("Estée Lauder’s sales move to eBay", "EBAY EL"),
        ("Dun and Bradstreet is sold", "DNB"),
        ("Citibank ( C.N ) is fined", "C"),
        ("Commonwealth (ASX: CBA) is fined", "CBA.AX"),
        ("Washington Mutual WM.N fails", ""),
        ("Sales rose at the bank (NYSE: GS), the agency (SO) said", "GS"),
        ("American Home Mortgage (AIG) and Bank of Ireland (BAC) fail", ""),
        ("It was fined $C 5 million", ""),
        ("Why Target Is Falling Today", "TGT"),
        ("Traders sell NYSE:WM and buy JPM.N, then GS:US", "GS JPM WM"),
    ],
)
def test_links(text, tickers):
    assert sorted(link(text)) == tickers.split()


def test_a_byline_is_not_a_company():
    assert not link("Oil rises", "Crude gained. (Reporting by A. Writer; Editing by McCormick)")


def test_a_short_form_counts_once_the_article_has_the_name():
    found = link("Goldman fined", "Goldman Sachs Group Inc was fined.")
    assert found == {"GS": ([(0, 7), (14, 37)], 'named as "Goldman Sachs Group Inc"', 0)}


def test_a_subject_outranks_a_passing_mention_and_a_quoted_analyst():
    title = "Target cuts its forecast"
    body = "Target Corp lagged, a Goldman Sachs analyst said. Sales fell. It banks with JPMorgan."
    scores = relevant(title, body)
    assert scores["TGT"] >= 85 and 50 > scores["JPM"] > scores["GS"]


def test_tickers_and_sectors_are_chosen_in_any_spelling():
    assert chosen_tickers(COMPANIES, Entities(tickers=["brk-b", "gs"]), None) == ["BRK.B", "GS"]
    assert chosen_tickers(COMPANIES, Entities(sector="drinks"), None) == ["CCE", "KO"]
    with pytest.raises(InputError, match="Did you mean JPM"):
        chosen_tickers(COMPANIES, Entities(tickers=["JPMC"]), None)
    with pytest.raises(InputError, match="Its sectors are: Drinks, Energy"):
        chosen_tickers(COMPANIES, Entities(sector="Banks"), None)


def test_the_built_in_directory_knows_large_companies():
    linker = Linker(read_companies(read_table(DIRECTORY.name, DIRECTORY.read_bytes(), LAYOUT)))
    text = "Wall St slips as Microsoft sues Wells Fargo, Amazon and Google\n"
    text += "NEW YORK (Reuters) - The Nasdaq fell."
    assert sorted(linker.link([Text(text)])[0]) == ["AMZN", "GOOGL", "MSFT", "WFC"]
    assert not linker.link([Text("Fires in the Amazon\nHarrison Ford spoke.")])[0]


@pytest.mark.parametrize(
    ("name", "tickers"),
    [("asx_2020.csv", ["CBA.AX"]), ("sp500_2013.csv", ["JPM"]), ("sec_2024.json.gz", ["JPM"])],
)
def test_the_lists_load_as_published(data, name, tickers):
    companies = listed((data / "companies" / name).read_bytes(), name)
    who = "Commonwealth Bank of Australia" if "asx" in name else "JPMorgan Chase"
    assert list(link(f"{who} fined", companies=companies)) == tickers


@pytest.mark.parametrize(
    "content",
    [
        b'{"fields": ["cik", "name", "ticker"],'
        b' "data": [[1, "Norvexa", "NV"], [1, "Norvexa", "NV-PA"]]}',
        b'{"0": {"cik_str": 1, "title": "Norvexa", "ticker": "NV"},'
        b' "1": {"cik_str": 1, "title": "Norvexa", "ticker": "NV-PA"}}',
    ],
)
def test_a_filers_other_securities_count_only_when_asked_for(content):
    assert [c.ticker for c in listed(content, "sec.json")] == ["NV"]
    assert [c.ticker for c in listed(content, "sec.json", ["nv-pa"])] == ["NV", "NV-PA"]


@pytest.mark.parametrize(
    "code",
    [
        "( GS.N )",
        "<GS.N>",
        "[GS.N]",
        "GS.N",
        "(NYSE: GS)",
        "(NYSE:GS; LSE: X)",
        "(GS)",
        "(GS US)",
        "(GS:US)",
    ],
)
def test_a_short_form_counts_beside_its_code_as_any_wire_writes_it(code):
    assert list(link("A fine", f"The court fined Goldman {code} today.")) == ["GS"]
    assert not link("A fine", f"The court fined Gorse Shipping {code} today.")


def test_an_articles_own_tickers_link_and_vouch_for_short_forms():
    assert relevant("Goldman settles", tickers="NYSE:GS|brk.b|ZZZZ") == {"GS": 87, "BRK.B": 50}
    assert set(relevant("Banks rise", tickers="GS.N|JPM US Equity|$BAC|C").values()) == {10}
    assert relevant("A suit", "It is new. It concerns Citigroup.", "C") == {"C": 50}
    assert not link("A centenary", tickers="OLD")


def test_names_and_tickers_hold_between_their_dates():
    companies = listed(
        b"ticker,name,aliases,valid_from,valid_to\n"
        b"WM,Washington Mutual,WaMu,,2008-09-26\nWM,Waste Management,,2009-08-05,\n"
    )
    for text, then, now in (("WaMu falls", 1, 0), ("Waste Management Inc", 0, 1), ("$WM", 1, 1)):
        found = (
            len(link(text, day=date(y, 1, 1), companies=companies)) for y in (2008, 2009, 2010)
        )
        assert list(found) == [then, 0, now]


def test_a_short_form_that_several_companies_share_links_none():
    companies = listed(b"ticker,name\nA,Norvexa Gold Trust\nB,Norvexa Bond Fund\n")
    assert not link("Investors leave Norvexa", companies=companies)
    assert list(link("Investors leave Norvexa", companies=companies[:1])) == ["A"]


@pytest.mark.parametrize(
    ("title", "source"),
    [
        ("Moody's cuts Target Corp rating to junk", "MCO"),
        ("JPMorgan raises Target Corp price target", "JPM"),
        ("Citigroup cuts Target Corp on weak sales", "C"),
        ("Target Corp to struggle: Citigroup", "C"),
    ],
)
def test_a_company_that_gives_an_opinion_is_not_the_subject(title, source):
    scores = relevant(title, f"{title.split()[0]} said so on Monday. Citigroup said more.")
    assert scores["TGT"] >= 85 and scores[source] == 5


PIECES = st.sampled_from(
    [*"J.P. Morgan JPMorgan Chase Bank of America and & M&T eBay".split(),
     *"Coca Cola - , . ’s é 3 $GS ( GS.N ) Dun".split(),
     "Bradstreet", "\n", "U.S. Steel", "Inc", "Goldman", "AIG"]
)  # fmt: skip
TEXTS = st.lists(st.lists(PIECES, max_size=25).map(" ".join), min_size=1, max_size=30)


@given(TEXTS)
def test_neither_the_sieve_nor_the_batch_changes_a_link(texts):
    linker, texts = Linker(COMPANIES), [Text(f"{text}\n") for text in texts]
    found = linker.link(texts)
    linker.index.sieve.known[:] = True
    assert found == [linker.link([text])[0] for text in texts]


@given(st.text())
def test_any_text_keeps_its_offsets(text):
    assert plain(text).isascii() and len(plain(text)) == len(text)
    spans = link(f"{text} ; Bank of America")["BAC"].spans
    assert spans[-1] == (len(text) + 3, len(text) + 18)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Markets", "A regulator said today that it\nhad fined Bank of\nAmerica."),
        ("Bank of America upgrades its app", ""),
        ("SEC Charges Target With Fraud", ""),
        ("Citigroup beats analyst estimates", ""),
        ("Citigroup disappoints analysts", ""),
        ("Citigroup downgraded by Fitch", ""),
        ("Citigroup stock downgraded to junk", ""),
        ("JPMorgan cuts 500 jobs as rating falls", ""),
    ],
)
def test_a_subject_is_not_lost_to_layout_or_wording(title, body):
    assert max(relevant(title, body).values()) >= 50
