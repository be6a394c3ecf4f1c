"""`nia topics`, as it is typed."""

import pandas as pd
from rig import command


def nia(*arguments, status=0):
    done = command.nia(*arguments)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stderr if status else done.stdout


def test_from_an_import_to_a_curated_model_and_its_pictures(workers, generated, tmp_path):
    news = pd.read_csv(generated / "news.csv")
    news.loc[news["title"].str.contains("recall"), "title"] = (
        "Alderquist Motors in <b>recall</b> =1+1 " + news["id"]
    )
    news.to_csv(tmp_path / "news.csv", index=False)
    companies = pd.read_csv(generated / "companies.csv").assign(sector="Makers")
    companies.to_csv(tmp_path / "companies.csv", index=False)
    (tmp_path / "profile.toml").write_text(
        'entities.companies = "companies.csv"\nlive = { sentiment = false, fit_after = 9999 }\n'
        'topics.seeds = { Defects = "recall" }'
    )
    nia(
        "import",
        tmp_path / "news.csv",
        "--collection",
        "typed",
        "--profile",
        tmp_path / "profile.toml",
    )
    assert "no topic model yet" in nia("topics", "list", "typed", status=2)
    assert "through 2022-12-31" in nia("topics", "fit", "typed", "--until", "2022-12-31")
    nia("topics", "rename", "typed", 0, "<i>Faults</i>")
    found = nia("topics", "list", "typed", "--search", "Recalls")
    assert "<i>Faults</i>" in found and " 120 " in found and "dividend" not in found
    shown = nia("topics", "show", "typed", 0)
    assert "companies  ALDE" in shown and "sector     Makers" in shown and "Alderquist" in shown
    nia("topics", "report", "typed", "--out", tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;i&gt;Faults" in page and "<i>" not in page and page.count("<svg xmlns") == 3
    assert "rolled back to version 1" in nia("topics", "rollback", "typed")
    assert "Defects" in nia("topics", "list", "typed") and "renamed 0" in nia(
        "topics", "history", "typed"
    )
    assert "is for the method lda or nmf" in nia("topics", "fit", "typed", "--count", 9, status=2)
    assert "Too little news" in nia(
        "topics", "fit", "typed", "--method", "NMF", "--count", 900, status=2
    )
    options = "--method", "fast", "--method", "lda", "--count", 6, "--count", 900
    assert "900 topics by lda" in nia(
        "topics", "compare", "typed", *options, "--out", tmp_path / "c"
    )
    compared = pd.read_csv(tmp_path / "c/comparison.csv")
    assert compared["c_v"].between(0.3, 1).tolist() == [True, True, False]
