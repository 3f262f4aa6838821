import html
import shutil

import pytest
from sklearn.linear_model import LogisticRegression

from report_support import HOSTILE, PANEL, classes_data, fit_study, visible_text, written

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Hostile text in every place that a user can put it."""
    markup = HOSTILE[7]
    models = dict(
        zip(HOSTILE, [*PANEL.values(), LogisticRegression(C=markup), *[PANEL["lda"]] * 6], strict=True)
    )
    record = {
        "target": markup,
        "columns": ({"name": markup, "kind": "numeric", "levels": 0, "missing": 2},),
        "notices": ({"level": "warning", "code": "x", "message": markup},),
        "about": {"credit": markup, "source": "https://user:hunter2@example.org/data?token=hunter2"},
    }
    datasets = {name: classes_data(seed, rows=60) for seed, name in enumerate(HOSTILE)}
    folder, left_out = tmp_path_factory.mktemp("page"), {"left_out": {"absent": markup}}
    results = fit_study(
        folder, datasets, models, labels=HOSTILE[6:8], record=record, manifest=left_out, name=markup
    )
    return written(results) / "report.html"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET, timeout=180_000)


@pytest.fixture
def page(browser, report):
    """The open report. Whatever a test does, it must log nothing and ask for nothing but itself."""
    page, noise = browser.new_page(), []
    page.set_default_timeout(120_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: noise.append(happening))
    page.on("request", lambda request: request.url == report.as_uri() or noise.append(request.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert noise == []


def shown_table(frame):
    return frame.locator(".switch .choice:visible")


def column(frame, position):
    return [
        text.split()[0]
        for text in shown_table(frame).locator(f"tbody tr > :nth-child({position})").all_inner_texts()
    ]


def test_names_are_text_and_secrets_are_gone(report):
    source = report.read_text()
    assert all(name in visible_text(source) for name in HOSTILE)
    assert source.count("<script") == source.count("</script") == 1
    assert "<img" not in source and "hunter2" not in source
    assert "absent was left out" in visible_text(source)


@pytest.mark.slow
def test_hostile_names_make_no_element(page):
    assert page.locator("h1").inner_text() == HOSTILE[7]
    assert page.locator("img").count() == 0
    assert shown_table(page).locator("tbody th").all_inner_texts() == list(HOSTILE)


@pytest.mark.slow
def test_a_click_on_a_heading_sorts_and_another_reverses(page):
    before, heading = column(page, 2), shown_table(page).locator("thead th").nth(1)
    assert before != sorted(before)
    heading.click()
    assert column(page, 2) == sorted(before)
    heading.press("Enter")
    assert column(page, 2) == sorted(before, reverse=True)
    assert shown_table(page).locator("tfoot th").all_inner_texts() == ["Win/tie/loss", "Mean rank"]


@pytest.mark.slow
def test_the_switch_shows_another_metric(page):
    accuracy = column(page, 2)
    page.select_option(".switch select", "error")
    assert [1 - float(error) for error in column(page, 2)] == pytest.approx(
        list(map(float, accuracy)), abs=1e-4
    )


@pytest.mark.slow
def test_printing_opens_every_part_and_closes_it_again(page):
    folded = page.locator("details:not([open])").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (folded > 10, page.locator("details:not([open])").count()) == (True, 0)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details:not([open])").count() == folded


@pytest.mark.slow
def test_the_page_never_scrolls_sideways(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    for width in (1280, 700):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.slow
def test_it_works_in_a_sandboxed_frame(page, report):
    page.goto("about:blank")
    page.set_content(
        f'<iframe sandbox="allow-scripts" width=1000 height=600 srcdoc="{html.escape(report.read_text())}">'
    )
    frame = page.frame_locator("iframe")
    frame.locator("nav a", has_text="Scores").click()
    frame.locator(".switch select").select_option("error")
    assert shown_table(frame).locator("figcaption").inner_text().startswith("The error")


@pytest.mark.slow
def test_the_answer_reads_without_scripts(browser, report):
    page = browser.new_page(java_script_enabled=False)
    page.goto(report.as_uri(), timeout=120_000)
    assert page.locator(".verdict").inner_text().startswith("Use <b>: it ranks first")
    assert len(column(page, 2)) == 10
    assert page.locator("#answer svg[role=img]").is_visible()
    assert not page.locator(".switch select").is_visible()
    page.close()
