import numpy as np
import pytest
from scipy import integrate, stats

from foldwise.data.catalog.generators import GENERATORS, generate, mackey_glass_series
from foldwise.errors import InputError

ROWS = 20_000


def draw(name, rows=ROWS, **settings):
    return generate(name, {"name": name, "rows": rows, **settings})


def error_of(scores, dataset):
    return np.mean(np.argmax(scores, axis=0) != dataset.y)


def log_density(X, mean, sd=1.0):
    return stats.norm.logpdf(X, mean, sd).sum(axis=1)


@pytest.mark.parametrize("name", GENERATORS)
def test_the_entry_alone_decides_the_data(name):
    first = draw(name, 60, test_rows=40, seed=3)
    [(train, test)] = first.given_splits

    assert first.fingerprint == draw(name, 60, test_rows=40, seed=3).fingerprint
    assert (first.fingerprint == draw(name, 60, test_rows=40, seed=4).fingerprint) == (name == "mackey_glass")
    assert first.X.shape == (100, len(first.columns)) and first.X.dtype == float
    assert train.tolist() == list(range(60)) and test.tolist() == list(range(60, 100))


def test_mackey_glass_has_the_reference_values():
    series = mackey_glass_series(124)
    assert series[[1, 17, 100, 118, 124]] == pytest.approx(
        [1.085805, 0.219220, 0.944813, 1.141284, 1.036792], abs=1e-6
    )

    dataset = draw("mackey_glass", 500, test_rows=500)
    assert dataset.X[0].tolist() == series[[100, 106, 112, 118]].tolist() and dataset.y[0] == series[124]
    assert (dataset.y.mean(), dataset.y.std()) == pytest.approx((0.9295, 0.2251), abs=1e-4)


def test_mackey_glass_solves_its_equation():
    def slope(time, x):
        past = 1.2 * np.exp(-0.1 * (time - 17))  # the exact solution while the delayed term is zero
        return 0.2 * past / (1 + past**10) - 0.1 * x

    times = np.arange(17, 35)
    solved = integrate.solve_ivp(slope, (17, 34), [1.2 * np.exp(-1.7)], t_eval=times, rtol=1e-9)
    assert mackey_glass_series(34)[times] == pytest.approx(solved.y[0], abs=0.005)


def test_led_has_its_bayes_error():
    clean, noisy = draw("led", 500, flip=0), draw("led")
    digits = np.array([clean.X[clean.y == digit][0] for digit in range(10)])

    assert digits.sum(axis=1).tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6]
    assert error_of([-np.abs(noisy.X - digit).sum(axis=1) for digit in digits], noisy) == pytest.approx(
        0.26, abs=0.01
    )


def test_waveform_has_its_bayes_error():
    dataset = draw("waveform", 8000)
    wave = {peak: np.maximum(6 - np.abs(np.arange(1, 22) - peak), 0) for peak in (7, 11, 15)}
    likelihoods = [
        sum(
            np.exp(-0.5 * ((dataset.X - u * wave[a] - (1 - u) * wave[b]) ** 2).sum(axis=1))
            for u in np.linspace(0, 1, 50)
        )
        for a, b in [(7, 15), (7, 11), (15, 11)]
    ]
    assert error_of(likelihoods, dataset) == pytest.approx(0.135, abs=0.012)


def test_twonorm_has_its_bayes_error():
    dataset = draw("twonorm")
    assert np.mean((dataset.X.sum(axis=1) < 0) != dataset.y) == pytest.approx(stats.norm.cdf(-2), abs=0.003)


def test_threenorm_has_its_bayes_error():
    dataset, a = draw("threenorm"), 2 / np.sqrt(20)
    outer = np.logaddexp(log_density(dataset.X, a), log_density(dataset.X, -a)) - np.log(2)
    assert error_of([outer, log_density(dataset.X, [a, -a] * 10)], dataset) == pytest.approx(0.105, abs=0.007)


def test_ringnorm_has_its_moments():
    dataset = draw("ringnorm")
    wide, narrow = dataset.X[dataset.y == 0], dataset.X[dataset.y == 1]
    assert [wide.mean(), wide.std(), narrow.mean(), narrow.std()] == pytest.approx(
        [0, 2, 20**-0.5, 1], abs=0.015
    )


def test_a_checkerboard_of_two_squares_is_exclusive_or():
    dataset = draw("checkerboard", squares=2, flip=0.05)
    exclusive_or = (dataset.X[:, 0] > 0.5) != (dataset.X[:, 1] > 0.5)
    assert np.mean(exclusive_or != dataset.y) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("twonorm", "give its name and rows"),
        ({"name": "twonrom", "rows": 10}, "Did you mean 'twonorm'"),
        ({"name": "twonorm", "rows": 10, "input": 3}, "Did you mean 'inputs'"),
        ({"name": "twonorm", "rows": 2.5}, "rows is 2.5. Give a whole number"),
        ({"name": "twonorm", "rows": 10**12}, "from 2 to 10,000,000"),
        ({"name": "twonorm", "rows": 10**7, "inputs": 10**5}, "too large"),
        ({"name": "led", "rows": 10, "flip": "often"}, "flip is 'often'"),
    ],
)
def test_a_bad_generator_is_refused(spec, expected):
    with pytest.raises(InputError, match=expected):
        generate("mine", spec)
