"""The web app, in a real browser."""

import csv
import io
import re
import shutil
import tomllib
import zipfile

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from rig.servers import wait_until
from rig.site import PLANTED, Site

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
TOKEN = "a long token"
MARKUP = "<script>alert(1)</script><input autofocus>"
FORMULA = '=HYPERLINK("x")'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an app")
    faults = PLANTED | {"PLANTED_POISON": str(folder / "poison")}
    with Site(folder, NIA_TOKEN=TOKEN, **faults).up() as site:
        yield site


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(site, browser):
    """Signed in. No page may break the content security policy, or ask another host."""
    with browser.new_context(base_url=(home := str(site.http.base_url))) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(90_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
        page.on("dialog", lambda box: box.accept() if box.type == "confirm" else faults.append(box))
        page.goto("/")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        yield page
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def upload(page, path, kind):
    page.goto("/files")
    page.locator("[name=file]").set_input_files(path)
    page.get_by_label("It holds").select_option(kind)
    press(page, "Upload")
    expect(page.get_by_role("heading", name="How the columns were read")).to_be_visible()


def events_counted(page):
    return int(page.locator(".funnel tr").last.locator(".number").inner_text().replace(",", ""))


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path().read_bytes()


def test_one_click_on_an_empty_install_gives_the_demos_finding(page):
    press(page, "Run the demo")
    expect(page.locator("h1")).to_contain_text("Shares fell")
    mean = float(page.locator(".figures dd").first.inner_text().rstrip("%"))
    assert mean == pytest.approx(-3, abs=1)


def test_the_whole_path_from_an_upload_to_the_article_behind_the_result(page, generated, tmp_path):
    rows = list(csv.reader((generated / "news.csv").open()))
    rows[0] = ["ID", "Date", "Headline", "Text", "Desk"]
    for row in rows:
        row[2] = f"{FORMULA} {row[2]} {MARKUP}" if "recall" in row[2] else row[2]
    with (tmp_path / "My news.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows([*rows, ["late", "some day", "No date", "", ""]])
    upload(page, generated / "companies.csv", "companies")
    upload(page, generated / "prices.csv", "prices")
    upload(page, tmp_path / "My news.csv", "news")
    expect(page.locator(".lead")).to_contain_text("720 articles")
    expect(page.locator(".columns div", has_text="Headline")).to_contain_text("title")
    expect(page.locator(".columns div", has_text="Desk")).to_contain_text("not used")
    expect(page.locator(".bad")).to_contain_text("Row 722")
    page.get_by_label("Companies to find").select_option("companies.csv")
    press(page, "Import")
    press(page, "Explore its topics")

    expect(page.locator(".map")).to_be_visible()
    page.get_by_role("searchbox").fill("recall")
    expect(page).to_have_url(re.compile("q=recall"))
    page.locator("#chosen a").first.click()
    expect(page.locator("h2:text('Typical articles') + table")).to_contain_text(MARKUP)
    page.get_by_label("Label").fill(f"Recalls {MARKUP}")
    press(page, "Rename")
    expect(page.locator("h1")).to_have_text(f"Recalls {MARKUP}")

    page.goto("/studies/new?source=collection:my-news")
    expect(page.locator(".funnel")).to_contain_text("sessions or more")
    unfiltered = events_counted(page)
    page.get_by_label("About").first.fill("product recalls")
    page.get_by_label("For the company, it is").select_option("negative")
    expect(page.locator(".funnel")).to_contain_text("Negative for the company")
    assert 50 < (promised := events_counted(page)) <= 120 < unfiltered
    study = tomllib.loads(downloaded(page, "Download the study file").decode())
    assert study["topics"] == {"about": "product recalls"}
    assert study["market"] == {"prices": ["prices.csv"], "benchmark": "INDEX"}
    press(page, "Run the study")
    expect(page.locator("h1")).to_contain_text("Shares fell")
    assert events_counted(page) == promised

    page.locator(".menu summary").click()
    report = downloaded(page, "report.html").decode()
    assert "&lt;script&gt;" in report and "<script" not in report
    table = list(csv.reader(io.StringIO(downloaded(page, "events.csv").decode("utf-8-sig"))))
    cells = [cell for row in table for cell in row if FORMULA in cell]
    assert cells and not any(cell.startswith("=") for cell in cells)
    with zipfile.ZipFile(io.BytesIO(downloaded(page, "tables.xlsx"))) as workbook:
        sheets = b"".join(map(workbook.read, workbook.namelist()))
    assert b"HYPERLINK" in sheets and b"<f>" not in sheets

    page.get_by_role("link", name="[0, 0]").click()
    expect(page.locator("#found")).to_contain_text("CAR [0, 0]")
    ticker = page.locator("#found td").first.inner_text()
    page.locator("#found td a").first.click()
    story = page.locator("article").first
    expect(story.locator("h2")).to_contain_text(MARKUP)
    assert story.locator("h2 mark").inner_text().upper().startswith(ticker)
    assert "recall" in "".join(story.locator("h2 .scored").all_inner_texts())
    assert page.locator("main script, main input").count() == 0

    press(page, "Exclude it and run again")
    expect(page.locator("header")).to_contain_text(f"Excluded: {ticker}")
    assert events_counted(page) == promised - 1
    press(page, "Compare with before")
    expect(page.locator("h2:text('What differs') + table")).to_contain_text("exclude_events")
    assert page.locator("polyline").count() == 2
    page.go_back()
    press(page, "Change and run again")
    page.get_by_label("impact.exclude_events").uncheck()
    press(page, "Run the study")
    expect(page.locator(".figures")).to_be_visible()
    assert events_counted(page) == promised


@pytest.fixture
def demo(page, site):
    """The address of the demo's result."""
    home = str(site.http.base_url)
    page.goto(site.http.post("/demo", headers={"Origin": home}).headers["location"])
    expect(page.locator("h1")).to_contain_text("Shares fell")
    return page.url


def test_a_scans_row_opens_as_a_study(page, demo):
    press(page, "Change and run again")
    press(page, "Scan every topic")
    row = page.locator("h2:text('The ranking') + div tr").nth(1)
    mean = row.locator("td").nth(5).inner_text()
    row.get_by_role("button").click()
    expect(page.locator(".figures dd").first).to_have_text(mean)


def test_a_theme_is_written_and_measured_and_the_next_day_predicted(page, demo):
    press(page, "Change and run again")
    page.get_by_text("Prediction", exact=True).click()
    page.get_by_label("Test from").fill("2024-01-01")
    for name in ("Bi-LSTM", "Contextual"):
        page.get_by_label(name).uncheck()
    press(page, "Predict the next day")
    expect(page.locator("h2:text('Did it beat chance?') + div tr")).to_have_count(3)
    page.goto("/themes/dictionary")
    page.get_by_label("Terms").fill("defect\nfaulty")
    page.get_by_label("Save as").fill("faults")
    press(page, "Save")
    press(page, "Measure exposure with it")
    page.locator("[name=source]").select_option("collection:nia-demo")
    press(page, "Measure exposure")
    expect(page.locator("h1")).to_contain_text("Exposure to faults peaks")


def test_topics_merge_and_the_history_undoes_it(page, demo):
    page.goto("/collections/nia-demo/topics")
    expect(page.locator(".map")).to_be_visible()
    sizes = page.locator("#chosen td:last-child")
    first, second = map(int, sizes.all_inner_texts()[:2])
    press(page, "Merge them")
    expect(page.get_by_role("alert")).to_contain_text("Tick two topics")
    for at in (0, 1):
        page.get_by_role("checkbox").nth(at).check()
    press(page, "Merge them")
    expect(sizes.first).to_have_text(str(first + second))
    expect(page.locator(".busy")).to_have_count(0)
    page.get_by_text("History", exact=True).click()
    press(page, "Go back to this")
    expect(sizes.first).to_have_text(str(first))


def test_a_study_can_be_cancelled_and_a_mistake_says_what_to_change(page, site, demo):
    press(page, "Change and run again")
    page.get_by_text("Method", exact=True).click()
    page.get_by_label("Windows").fill("[1, -1]")
    expect(page.locator("#counts")).to_contain_text("ends before it starts")
    page.get_by_label("Windows").fill("[-2, 2]")
    (worker,) = site.part("--queues cpu ")
    for process in (halted := [worker, *worker.children(recursive=True)]):
        process.suspend()
    try:
        press(page, "Run the study")
        press(page, "Cancel")
        expect(page.locator("main")).to_contain_text("was cancelled")
    finally:
        for process in halted:
            process.resume()
    press(page, "Run it again as it is")
    expect(page.locator(".figures")).to_contain_text("Mean CAR [-2, 2]")


def test_the_feed_shows_a_push_and_a_failed_task_can_be_retried(page, site):
    article = {"published": "2011-06-01T12:00:00Z", "title": "Apple Inc shares plunge on recall"}
    site.post(article | {"id": "first"})
    page.goto("/collections/wire/live")
    site.post(article | {"id": "..", "title": f"Microsoft Corp wins {MARKUP}"})
    expect(page.locator("#feed tr").nth(1)).to_contain_text("MSFT")
    press(page, "Microsoft Corp wins")
    expect(page.locator("h1")).to_contain_text(MARKUP)

    (site.folder / "poison").touch()
    site.post(article | {"id": "poisoned", "title": "POISON in the feed"})
    page.goto("/operations")
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
    (site.folder / "poison").unlink()
    press(page, "Retry")
    assert site.enriched("poisoned")
    flower = page.get_by_role("link", name="Open Flower").get_attribute("href")
    assert wait_until(lambda: "Flower" in httpx.get(flower, trust_env=False).text, 10)


def test_no_page_is_wider_than_a_phone_and_each_control_has_a_name(page, demo):
    page.set_viewport_size({"width": 360, "height": 700})
    own = "/collections/nia-demo"
    for address in (
        *("/", "/files", "/files/demo/news.csv", own, f"{own}/topics", f"{own}/live", "/studies"),
        *(
            "/themes",
            "/studies/new",
            demo,
            f"{demo}/events",
            f"{demo}/events/3",
            "/operations",
            "/docs",
        ),
    ):
        assert page.goto(address).ok
        if address.endswith("topics"):
            expect(page.locator("main .busy")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        assert page.locator("input:visible, select:visible").evaluate_all(
            "all => all.every(one => one.labels.length || one.ariaLabel)"
        ), address


def test_pages_need_the_token_and_another_site_cannot_post(site):
    home = str(site.http.base_url)
    with httpx.Client(base_url=home, trust_env=False) as stranger:
        assert stranger.get("/files?offset=3").headers["location"].startswith("/sign-in?then=")
        assert "script-src 'self'" in stranger.get("/docs").headers["content-security-policy"]

        def sign_in(token, then="/files", origin=home):
            return stranger.post(
                "/sign-in", params={"then": then}, data={"token": token}, headers={"Origin": origin}
            )

        assert sign_in("wrong").status_code == 403
        assert sign_in(TOKEN, origin="http://elsewhere.example").status_code == 403
        assert not stranger.cookies
        assert sign_in(TOKEN, "//elsewhere.example").headers["location"] == "/"
        assert (reply := sign_in(TOKEN)).headers["location"] == "/files"
        assert "HttpOnly" in reply.headers["set-cookie"] and TOKEN not in stranger.cookies["nia"]
        assert stranger.get("/v1/jobs").status_code == 200
        for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
            assert stranger.post("/demo", headers=headers).status_code == 403
            assert stranger.post("/v1/jobs/1/cancel", headers=headers).status_code in (401, 403)
        forged = {"Cookie": f"nia={stranger.cookies['nia'][:-3]}abc"}
        assert httpx.get(f"{home}/v1/jobs", headers=forged, trust_env=False).status_code == 401
