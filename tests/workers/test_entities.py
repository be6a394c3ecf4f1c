from datetime import date

import pytest

from nia.contracts.errors import InputError
from nia.contracts.study import Entities
from nia.infra.tables.reader import read_table
from nia.workers.entities.companies import DIRECTORY, LAYOUT, chosen_tickers, read_companies
from nia.workers.entities.linker import Linker
from nia.workers.entities.relevance import relevance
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
"""
COMPANIES = read_companies(read_table("list.csv", LIST, LAYOUT))


def link(title, body=""):
    return Linker(COMPANIES).link(f"{title}\n{story(body)}", date(2020, 1, 1))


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
    ],
)
def test_links(text, tickers):
    assert sorted(link(text)) == tickers.split()


def test_a_byline_is_not_a_company():
    assert not link("Oil rises", "Crude gained. (Reporting by A. Writer; Editing by McCormick)")


def test_a_short_form_counts_once_the_article_has_the_name():
    found = link("Goldman fined", "Goldman Sachs Group Inc was fined.")
    assert found == {"GS": [(0, 7), (14, 37)]}


def test_a_subject_outranks_a_passing_mention_and_a_quoted_analyst():
    title = "Target cuts its forecast"
    body = "Target Corp lagged, a Goldman Sachs analyst said. Sales fell. It banks with JPMorgan."
    scores = relevance(title, body, link(title, body))
    assert scores["TGT"] >= 85 and 50 > scores["JPM"] > scores["GS"]


def test_tickers_and_sectors_are_chosen_in_any_spelling():
    assert chosen_tickers(COMPANIES, Entities(tickers=["brk-b", "gs"]), None) == ["BRK.B", "GS"]
    assert chosen_tickers(COMPANIES, Entities(sector="drinks"), None) == ["CCE", "KO"]
    with pytest.raises(InputError, match="Did you mean JPM"):
        chosen_tickers(COMPANIES, Entities(tickers=["JPMC"]), None)
    with pytest.raises(InputError, match="Its sectors are: Drinks, Financials"):
        chosen_tickers(COMPANIES, Entities(sector="Banks"), None)


def test_the_built_in_directory_knows_large_companies():
    linker = Linker(read_companies(read_table(DIRECTORY.name, DIRECTORY.read_bytes(), LAYOUT)))
    text = "Wall St slips as Microsoft sues Wells Fargo\nNEW YORK (Reuters) - The Nasdaq fell."
    assert sorted(linker.link(text, date(2024, 1, 1))) == ["MSFT", "WFC"]


def test_the_asx_list_loads_as_published(data):
    path = data / "companies/asx_2020.csv"
    companies = read_companies(read_table(path.name, path.read_bytes(), LAYOUT))
    assert "CBA.AX" in Linker(companies).link(
        "Commonwealth Bank of Australia fined\n", date.today()
    )


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Markets", "A regulator said today that it\nhad fined Bank of\nAmerica."),
        ("Bank of America upgrades its app", ""),
        ("SEC Charges Target With Fraud", ""),
    ],
)
def test_a_subject_is_not_lost_to_layout_or_wording(title, body):
    assert max(relevance(title, body, link(title, body)).values()) >= 50
