import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from foldwise.plot.drawing import Box, Drawing, Label, Line, Markers
from foldwise.plot.export import save_drawings
from foldwise.plot.svg import to_svg
from report_support import HOSTILE

NAMES = (*HOSTILE[:-1], r"$\frac{$")
LABELS = Drawing(400, 240, [Label(10, 15 + 20 * row, name) for row, name in enumerate(NAMES)])


def test_svg_keeps_names_as_text():
    root = ElementTree.fromstring(to_svg(LABELS, '"><script>'))
    assert [element.text for element in root if element.tag.endswith("text")] == list(NAMES)
    assert root.get("aria-label") == '"><script>'


def test_svg_with_control_characters_is_still_xml():
    root = ElementTree.fromstring(to_svg(Drawing(9, 9, [Label(0, 0, "a\x00b\x1b\uffff")]), ""))
    assert root[-1].text.startswith(r"a\x00b\x1b")


def test_pdf_keeps_names_as_text(tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("install pdftotext")
    assert save_drawings({tmp_path / "names.pdf": LABELS}) == []
    text = subprocess.run(["pdftotext", "names.pdf", "-"], capture_output=True, text=True, check=True).stdout
    assert [line for line in text.split("\n") if line.strip()] == list(NAMES)


def test_png_has_each_shape_where_the_layout_put_it(tmp_path):
    shapes = [
        Box(10, 10, 20, 10, "#ff0000"),
        Markers([(80, 15)], "#00ff00", "square"),
        Line([(10, 50), (30, 50)], "#0000ff", 2),
        Label(90, 50, "MM", "end", colour="#000000"),
    ]
    save_drawings({tmp_path / "shapes.png": Drawing(100, 60, shapes)})
    pixels = imread(tmp_path / "shapes.png")[::2, ::2, :3]
    assert pixels.shape == (60, 100, 3)
    np.testing.assert_allclose(pixels[[15, 15, 50], [20, 80, 20]], np.eye(3), atol=0.01)
    rows, columns = np.nonzero(pixels.max(axis=2) < 0.4)
    assert (rows.mean(), columns.max()) == pytest.approx((50, 89), abs=2)


def test_a_character_that_no_font_has_is_pointed_out(tmp_path):
    (remark,) = save_drawings({tmp_path / "a.pdf": Drawing(50, 20, [Label(2, 10, "a\U000f1234")])})
    assert "\U000f1234" in remark
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_a_label_falls_back_to_a_font_that_has_its_characters(tmp_path):
    if not shutil.which("pdffonts"):
        pytest.skip("install pdffonts")
    # Of the fonts that come with matplotlib, only STIX has this script capital.
    drawing = Drawing(150, 20, [Label(2, 10, "größe данные \U0001d49c")])
    assert save_drawings({tmp_path / "a.pdf": drawing}) == []
    fonts = subprocess.run(["pdffonts", "a.pdf"], capture_output=True, text=True, check=True)
    assert "LastResort" not in fonts.stdout and fonts.stderr == ""


def test_a_figure_is_the_same_alone_and_among_others(tmp_path):
    save_drawings({tmp_path / "alone.pdf": LABELS})
    files = [tmp_path / f"{number}.pdf" for number in range(4)]
    save_drawings(dict.fromkeys(files, Drawing(9, 9)) | {files[2]: LABELS})
    sizes = [file.stat().st_size for file in files]
    assert sizes[2] == pytest.approx((tmp_path / "alone.pdf").stat().st_size, rel=0.01)
    assert sizes.count(sizes[0]) == len(files) - 1
