import html
import shutil
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread
from sklearn.linear_model import LogisticRegression

from report_support import HOSTILE, PANEL, classes_data, fit_study, visible_text, written

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# The size on screen of all visible text, by its element's tag.
TEXT_SIZES = """() => {
  const sizes = {};
  for (const element of document.querySelectorAll("body *")) {
    const hasText = [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    if (!hasText || !element.getClientRects().length) continue;
    const matrix = element.getScreenCTM?.();
    const scale = matrix ? Math.hypot(matrix.a, matrix.b) : element.currentCSSZoom;
    (sizes[element.localName] ??= []).push(scale * parseFloat(getComputedStyle(element).fontSize));
  }
  return sizes;
}"""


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


def pasted(page):
    page.goto("about:blank")
    page.set_content("<textarea></textarea>")
    page.locator("textarea").press("ControlOrMeta+V")
    return page.locator("textarea").input_value()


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
    for width in (1280, 700, 390, 320):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.slow
def test_a_phone_gets_no_text_under_ten_pixels(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": 390, "height": 800})
    sizes = page.evaluate(TEXT_SIZES)
    assert len(sizes["text"]) > 100 and len(sizes["small"]) > 10
    assert min(min(of_tag) for of_tag in sizes.values()) >= 10


@pytest.mark.slow
@pytest.mark.parametrize(("form", "suffix"), [("LaTeX", "tex"), ("Markdown", "md"), ("CSV", "csv")])
def test_a_table_is_copied_as_its_file_has_it(page, report, form, suffix):
    shown_table(page).get_by_role("button", name=f"Copy {form}").click()
    assert shown_table(page).get_by_role("button", name="Copied").is_visible()
    assert pasted(page) == (report.parent / f"tables/scores-accuracy.{suffix}").read_text()


@pytest.mark.slow
def test_every_table_and_figure_has_its_buttons(page):
    assert page.locator("[data-copy]").count() == 3 * page.locator("table").count() > 0
    assert page.locator("[data-save]").count() == 2 * page.locator("svg[role=img]").count() > 0


@pytest.mark.slow
def test_a_figure_is_saved_as_svg_and_as_png(page, report):
    page.locator("#answer text[data-model]").first.hover()
    saved = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as started:
            page.locator("#answer").get_by_role("button", name=f"Save {kind}").dispatch_event("click")
        saved[started.value.suggested_filename] = started.value.path()
    drawn = ElementTree.parse(report.parent / "figures/critical_difference.svg").getroot()
    svg = ElementTree.parse(saved["critical_difference.svg"]).getroot()
    assert [(one.attrib, one.text) for one in svg.iter()] == [(one.attrib, one.text) for one in drawn.iter()]
    with open(saved["critical_difference.png"], "rb") as file:
        pixels = imread(file, "png")
    assert pixels.shape[:2] == (3 * int(drawn.get("height")), 3 * int(drawn.get("width")))
    assert 0.5 < (pixels == 1).all(axis=2).mean() < 0.99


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
    shown_table(frame).get_by_role("button", name="Copy Markdown").click()
    assert "Table: The error" in pasted(page)


@pytest.mark.slow
def test_the_answer_reads_without_scripts(browser, report):
    page = browser.new_page(java_script_enabled=False)
    page.goto(report.as_uri(), timeout=120_000)
    assert page.locator(".verdict").inner_text().startswith("Use <b>: it ranks first")
    assert len(column(page, 2)) == 10
    assert page.locator("#answer svg[role=img]").is_visible()
    assert not page.locator(".switch select").is_visible()
    assert page.locator("button:visible").count() == 0
    page.close()
