import io
import shutil
import subprocess
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_report_opens_offline_and_shows_users_text_as_text(study, generated, tmp_path):
    markup = "<script>document.title=1</script>"
    news = (
        (generated / "news.csv").read_text().replace(" hit by recall", f" {markup} hit by recall")
    )
    study(f'name = "{markup}"\ntopics.about = "product recalls"', tmp_path / "out", news=news)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 400, "height": 800}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (tmp_path / "out/report.html").as_uri())
        assert requests == [address]
        assert page.title() == markup and page.locator("script").count() == 0
        assert page.locator("h1").inner_text().startswith("Shares fell")
        assert page.locator("h2").all_inner_texts() == [
            "The price path",
            "The funnel",
            "Windows",
            "Is it real?",
            "Where it comes from",
            "Topics",
            "Events",
            "Method",
        ]
        assert page.locator("svg .band").bounding_box()["height"] > 20
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


HOSTILE = ["=1+1", r"[R&D] 5% \input{x} <b>_#$"]


@pytest.fixture
def grouped(study):
    """The demo's recalls as an events file, with a sector, a kind and a size of their own."""
    news = study('topics.about = "product recalls"').events
    events = news[["ticker", "day0"]].rename(columns={"day0": "date"})
    events["Sector"], events["Deal size"] = (
        (HOSTILE * 100)[: len(news)],
        [f"{n}.5%" for n in range(len(news))],
    )
    text = 'impact = { features = ["deal_size", "sector"], horizons = [20, 60] }'
    return study(text, events=events.to_csv(index=False))


def test_results_are_grouped_and_regressed_by_an_events_files_own_columns(grouped):
    cars = grouped.cars.query("start == -1")
    for by, names in (("sector", cars["Sector"]), ("year", cars["day0"].str[:4])):
        ours = grouped.groups.set_index(["by", "group"])["mcar"][by]
        assert ours.to_dict() == pytest.approx(cars.groupby(names)["car"].mean().to_dict())
    assert grouped.regression["term"].tolist()[:2] == ["constant", "deal_size"]
    assert grouped.long_run["horizon"].tolist() == [20, 60]
    primary = grouped.robustness.query("start == -1")
    assert len(primary) == 4 and (primary["ci_high"] < -0.01).all()
    assert primary["mcar"].iloc[0] == grouped.windows["mcar"][0]


def test_the_workbook_and_the_figures_hold_numbers_and_keep_text_as_text(grouped):
    book = openpyxl.load_workbook(io.BytesIO(grouped.files["tables.xlsx"]))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    assert "=1+1" in [cell.value for cell in cells] and "f" not in {
        cell.data_type for cell in cells
    }
    assert book["windows"]["D2"].value == pytest.approx(grouped.windows["mcar"][0])
    for name in ("curve.svg", "placebo.svg"):
        assert ElementTree.fromstring(grouped.files[name]).tag == "{http://www.w3.org/2000/svg}svg"


def test_the_latex_keeps_text_as_text(grouped, tmp_path):
    tables = grouped.files["tables.tex"].decode()
    assert r"{[}R\&D{]} 5\% \textbackslash{}input\{x\} $<$b$>$\_\#\$" in tables
    assert f"$-${-100 * grouped.windows['mcar'][0]:.2f}\\%" in tables
    if shutil.which("pdflatex"):
        paper = (
            rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{tables}"
        )
        (tmp_path / "paper.tex").write_text(paper + r"\end{document}")
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
        assert "Overfull \\hbox" not in (tmp_path / "paper.log").read_text("latin-1")


def test_with_too_few_events_the_report_claims_nothing(study):
    events = "ticker,date\n" + "".join(f"ALDE,2023-0{month}-14\n" for month in (1, 3, 5, 7))
    result = study(events=events)
    page = result.files["report.html"].decode()
    assert (
        result.summary.headline == "Too few events to tell" and "*" not in page.split("<body>")[1]
    )
    assert "Is it real?" not in page and "placebo.svg" not in result.files
    assert pd.isna(result.groups["p_value"]).all()
