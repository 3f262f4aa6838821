import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.plot.axes import Axis, make_scale
from foldwise.plot.drawing import shorten, text_width
from foldwise.plot.style import model_styles


@given(st.lists(st.floats(-1e15, 1e15) | st.sampled_from([np.nan, np.inf, 0.0]), max_size=5), st.booleans())
def test_any_values_get_distinct_ticks_on_the_axis(values, log):
    scale = make_scale(Axis(log=log), values, 0, 400)
    texts = [text for _, text in scale.ticks]
    assert len(set(texts)) == len(texts) >= 1
    places = [float(scale(value)) for value, _ in scale.ticks]
    assert all(0 <= a < b <= 400 for a, b in itertools.pairwise(places))


def test_ticks_are_round_numbers():
    assert [text for _, text in make_scale(Axis(limits=(0, 1)), [], 0, 320).ticks] == [
        "0.0",
        "0.2",
        "0.4",
        "0.6",
        "0.8",
        "1.0",
    ]
    assert [text for _, text in make_scale(Axis(log=True), [0.01, 10], 0, 320).ticks] == [
        "0.01",
        "0.1",
        "1",
        "10",
    ]


def test_a_long_name_keeps_its_end():
    short = shorten("support_vector_machine_with_a_radial_kernel(C=100)", 150)
    assert text_width(short) <= 150
    assert short.startswith("support") and short.endswith("(C=100)")


def test_sixty_models_have_sixty_looks():
    styles = model_styles(map(str, range(60))).values()
    assert len({(style.colour, style.marker) for style in styles}) == 60
    assert len({(style.colour, style.dash) for style in styles}) == 60
