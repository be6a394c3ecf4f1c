import shutil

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
            "The funnel",
            "The price path",
            "Windows",
            "Topics",
            "Events",
            "Method",
        ]
        assert page.locator("svg .band").bounding_box()["height"] > 20
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
