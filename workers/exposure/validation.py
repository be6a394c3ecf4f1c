"""Whether a panel measures what it should: who is at its top, when, and by which words."""

from typing import Any

import pandas as pd

from nia.contracts.results import Finding
from nia.infra.exchanges import symbol
from nia.infra.store import records
from nia.infra.views.figures import lines_figure
from nia.workers.exposure.panel import Scored, pooled

FEWEST_DOCUMENTS = 10
"""To be ranked, if two firms have that many. One short story would top any list."""
SHOWN, LINES, PER = 15, 3, 10_000
Tables = dict[str, pd.DataFrame]


def tables_of(owners: pd.DataFrame, found: Scored) -> Tables:
    """`owners` has `document, ticker, sector, day, period`, and a document's `id` or place."""
    tables = {"exposure": pooled(owners, found.sums, ["ticker", "period"]), "terms": found.terms}
    known = owners[owners["sector"] != ""].drop_duplicates(["document", "sector"])
    for name, among, by in (("firms", owners, "ticker"), ("sectors", known, "sector")):
        ranked = pooled(among, found.sums, [by])
        tables[name] = ranked.sort_values("exposure", ascending=False, kind="stable")
    sectors = owners.groupby("ticker")["sector"].first()
    tables["firms"].insert(1, "sector", tables["firms"]["ticker"].map(sectors))
    everyone = pd.concat([owners.drop_duplicates("document").assign(sector="All"), known])
    tables["series"] = pooled(everyone.reset_index(drop=True), found.sums, ["sector", "period"])
    told = owners.drop_duplicates("document").drop(columns=["sector", "period"])
    audit = found.passages.merge(told, on="document").drop(columns=["document", "draw"])
    audit = audit[[*audit.columns.drop(["term", "passage"]), "term", "passage"]]
    return tables | {"audit": audit.assign(day=audit["day"].dt.date, on_theme="")}


def agreement(tables: Tables, other: pd.DataFrame) -> dict[str, Any]:
    """With another measure: by firm and period or, if it has no tickers, over time."""
    by = ["ticker", "period"] if (other["ticker"] != "").any() else ["period"]
    ours = tables["exposure"] if len(by) > 1 else tables["series"].query("sector == 'All'")
    coarser = max(ours["period"].dt.freq, other["period"].dt.freq, key=_days_in)

    def means(frame: pd.DataFrame, column: str) -> pd.Series[float]:
        frame = frame.assign(period=frame["period"].dt.asfreq(coarser))
        keys = [frame[name].map(symbol) if name == "ticker" else frame[name] for name in by]
        return frame[column].groupby(keys).mean()

    both = pd.concat([means(ours, "exposure"), means(other, "value")], axis=1).dropna()
    found = {kind: both.corr(kind, min_periods=3).iloc[0, 1] for kind in ("pearson", "spearman")}
    return found | {"n": len(both), "unit": "firm-periods" if len(by) > 1 else "periods"}


def finding(tables: Tables, name: str, set_aside: int) -> Finding:
    whole = tables["series"].query("sector == 'All'")
    documents, matches = whole["documents"].sum(), whole["matches"].sum()
    terms = tables["terms"]
    counted = (
        f"Documents: {documents:,}. Firms: {len(tables['firms']):,}. Matches: {matches:,}, "
        f"of {(terms['matches'] > 0).sum():,} of the dictionary's {len(terms):,} terms."
    )
    notes = [f"Rows that could not be read: {set_aside:,}. See set_aside.csv."] * bool(set_aside)
    if not (whole["exposure"] > 0).any():
        return Finding(headline=f"No exposure to {name}", finding=counted, notes=notes)
    firm, peak = _ranked(tables["firms"]).iloc[0], whole.set_index("period")["exposure"].idxmax()
    most = "".join(f"{sector}, and " for sector in _ranked(tables["sectors"])["sector"][:1])
    if len(terms) > 5 and (share := terms["matches"].iloc[0] / matches) > 0.5:
        notes.append(f"One term, “{terms['term'].iloc[0]}”, gives {share:.0%} of the matches.")
    return Finding(
        headline=f"Exposure to {name} " + (f"peaks in {peak}" if len(whole) > 1 else f"in {peak}"),
        finding=f"It is highest for {most}{firm['ticker']}. {counted}",
        notes=notes,
    )


def page_of(tables: Tables) -> dict[str, Any]:
    """Plain values, which the report and the app both show."""
    series, panel, lines = tables["series"], tables["exposure"].dropna(subset="exposure"), {}
    for sector in ("All", *_ranked(tables["sectors"])["sector"][:LINES]):
        own = series[series["sector"] == sector].dropna(subset="exposure")
        lines[sector] = dict(
            zip(own["period"].dt.start_time.dt.date, own["exposure"] * PER, strict=True)
        )
    panel = panel.merge(tables["firms"][["ticker", "sector"]])
    return {
        "figure": lines_figure(lines, "Exposure over time") if len(lines["All"]) > 1 else "",
        "per": PER,
        "firms": records(_ranked(tables["firms"]).head(SHOWN)),
        "fewest_documents": _fewest(tables["firms"]),
        "sectors": records(_ranked(tables["sectors"]).head(SHOWN)),
        "terms": records(tables["terms"].query("matches > 0").head(SHOWN)),
        "unmatched": int((tables["terms"]["matches"] == 0).sum()),
        "passages": records(tables["audit"].head(10)),
        "explained": {
            by: _explained(panel["exposure"], panel[by])
            for by in ("period", "sector", "ticker")
            if panel["exposure"].var() > 0 and 1 < panel[by].nunique() < len(panel)
        },
    }


def _explained(values: pd.Series[float], groups: pd.Series[Any]) -> float:
    """The adjusted R² of the groups' means."""
    left = ((values - values.groupby(groups).transform("mean")) ** 2).sum()
    return float(max(1 - left / (len(values) - groups.nunique()) / values.var(), 0))


def _fewest(groups: pd.DataFrame) -> int:
    return FEWEST_DOCUMENTS if (groups["documents"] >= FEWEST_DOCUMENTS).sum() > 1 else 1


def _ranked(groups: pd.DataFrame) -> pd.DataFrame:
    return groups[(groups["documents"] >= _fewest(groups)) & groups["exposure"].notna()]


def _days_in(frequency: Any) -> float:
    period = pd.Period("2001-01-01", frequency)
    return (period.end_time - period.start_time).days
