import shutil
from pathlib import Path

import pytest

from tests.made_up import ANSWERS, CLIPS, ENTRY, OWN, write
from tests.test_leaderboard import NASTY


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


def visit(browser, path, width):
    """Open a page offline, and check that it asks for nothing, raises nothing and fits the screen."""
    page = browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page()
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    address = Path(path).absolute().as_uri()
    page.goto(address)
    assert events == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


@pytest.mark.parametrize("width", [1280, 375])
def test_the_leaderboard_sorts(cli, browser, width):
    own = write("own.csv", OWN)
    for name, extra in (("b", 0), (NASTY, 1), ("c", 9)):
        cli(
            "leaderboard",
            "add",
            write("e.csv", ENTRY + "a,macro,1,2\n" * extra),
            "--name",
            name,
            "--dataset",
            own,
        )
    cli("leaderboard", "build")
    page = visit(browser, "leaderboard/index.html", width)
    names = page.locator("tbody td:nth-child(2)")
    assert names.all_text_contents() == ["b", NASTY, "c"]
    for heading, expected in (
        ("FP", ["c", NASTY, "b"]),
        ("FP", ["b", NASTY, "c"]),
        ("name", [NASTY, "b", "c"]),
    ):
        page.get_by_role("button", name=heading).click()
        assert names.all_text_contents() == expected


@pytest.mark.parametrize("width", [1280, 375])
def test_reports(cli, browser, width):
    entry = write("e.csv", "video,type,onset,offset,score\n<b>,macro,1001,1040,0.9\nb,micro,1,9,0.2\n")
    cli(
        "score",
        entry,
        "--dataset",
        write("own.csv", OWN.replace("/a.", "/<b>.")),
        "--report",
        "spotting.html",
    )
    page = visit(browser, "spotting.html", width)
    assert page.locator(".video").count() == 3
    assert page.locator(".video").first.text_content().startswith("<b> TP 1")
    assert "average precision 0.3333" in page.content()
    cli("score", write("a.csv", ANSWERS), "--dataset", write("clips.csv", CLIPS), "--report", "clips.html")
    assert visit(browser, "clips.html", width).locator(".confusion tbody td").all_text_contents() == list(
        "2102"
    )
