"""The report in headless Chromium."""

import shlex
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from scnetbench.cli import app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
ROWS = "#ranking tbody tr:visible"


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_report(browser):
    """Opens a report. Afterwards there must have been no console error and no request for anything else."""
    page, errors, requests, opened = browser.new_page(offline=True), [], [], []
    page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)
    page.on("request", lambda request: request.url.startswith("data:") or requests.append(request.url))

    def open_(results):
        page.goto((results.folder / "report.html").as_uri())
        opened.append(page.url)
        page.wait_for_selector(ROWS)
        return page

    yield open_
    page.close()
    assert not errors
    assert requests == opened


def column(page, name):
    return page.locator(f"{ROWS} td.{name}").all_inner_texts()


def test_it_opens_on_the_answer(open_report, labelled):
    page, leader = open_report(labelled), labelled.ranking().iloc[0]
    assert page.inner_text("h1") == leader["pipeline"]
    assert f"{leader['score_low']:.3f} to {leader['score_high']:.3f}" in page.inner_text(".facts")
    assert "max_cells" in page.inner_text("#progress")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_names_stay_text(open_report, labelled):
    page = open_report(labelled)
    assert column(page, "pipeline") == list(labelled.ranking()["pipeline"])
    page.locator(ROWS, has_text="given:</script><i>").click()
    assert page.inner_text("#selected") == "given:</script><i>"
    assert "<i>$x$" in page.title()
    assert page.locator("i, b").count() == 0


def test_sorting(open_report, labelled):
    page, values = open_report(labelled), labelled.ranking()["robustness"].dropna()
    for descending in (True, False):
        page.click("#ranking th.robustness")
        page.wait_for_selector(f"th.robustness[aria-sort={'descending' if descending else 'ascending'}]")
        shown = [text for text in column(page, "robustness") if text]
        assert shown == [f"{value:.3f}" for value in sorted(values, reverse=descending)]


def test_filters_combine(open_report, labelled):
    page, ranking = open_report(labelled), labelled.ranking()
    page.select_option("select[name=method]", "leiden")
    page.select_option("select[name=weighted]", "false")
    assert column(page, "pipeline") == list(ranking.query("method == 'leiden' and weighted == False")["pipeline"])
    page.select_option("select[name=method]", "")
    assert column(page, "pipeline") == list(ranking.query("weighted == False")["pipeline"])


def test_selection_shows_figures_and_a_command_that_works(open_report, labelled, tmp_path, monkeypatch):
    page, ranking = open_report(labelled), labelled.ranking()
    page.locator(ROWS).nth(1).click()
    [panel] = page.locator("[data-run]:visible").all()
    assert panel.get_attribute("data-run") == ranking["run"][1]
    assert panel.locator("img").count() == 3

    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, shlex.split(page.inner_text("#export"))[1:]).exit_code == 0
    assert list(pd.read_csv("clusters.csv")["cluster"]) == list(labelled.labels(ranking["run"][1]))

    page.locator(f"{ROWS}:not(.drawn)").first.click()
    assert page.locator("[data-run]:visible").count() == 0
    assert "--run" in page.locator("#undrawn:visible").inner_text()

    page.select_option("#drawn", ranking["run"][2])
    assert page.locator("[data-run]:visible").get_attribute("data-run") == ranking["run"][2]
    assert page.inner_text("tr.selected td.pipeline") == ranking["pipeline"][2]


def test_switching_data_sets(open_report, two_sets):
    page, best_runs = open_report(two_sets), two_sets.ranking().set_index("dataset")["best_run"]
    for index, name in ((1, "half"), (0, "all")):
        page.select_option("#board", index=index)
        assert f"on {name}," in page.inner_text("#answer")
        assert best_runs[name] in page.inner_text("#export")
        assert page.locator("[data-run]:visible").get_attribute("data-run") == best_runs[name]
