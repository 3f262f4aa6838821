from analysis_support import analysed, cell, data


def test_choices_are_counted_and_kept_for_each_split():
    chosen = [{"C": c, "layers": [8, 8]} for c in (100, 10, 100, 100)]
    cells = {"tuned": cell(chosen=chosen), "plain": cell()}
    entry, text = analysed("tuning", data("x", cells), tune={"C": [1, 10, 100], "layers": [[8], [8, 8], [9]]})
    assert entry["parameters"]["C"] == [{"value": 100, "splits": 3}, {"value": 10, "splits": 1}]
    assert entry["choices"][1] == {"repeat": 0, "fold": 1, "chosen": {"C": 10, "layers": [8, 8]}}
    assert entry["at_edge"] == ["C"] and "end of the range for C of tuned" in text
    assert text.startswith("On x, tuned chose C=100 in 3 of 4 splits and layers=[8, 8] in 4 of 4 splits.")


def test_a_choice_inside_the_range_is_no_edge():
    entry, _ = analysed("tuning", data("x", {"a": cell(chosen={"C": 10})}), tune={"C": [1, 10, 100]})
    assert entry["at_edge"] == []


def test_thresholds_are_summarised_by_their_range():
    entry, text = analysed(
        "tuning", data("x", {"a": cell(chosen=[{"threshold": t} for t in (0.1, 0.4, 0.2, 0.3)])})
    )
    assert entry["parameters"] == {} and entry["threshold"] == {"min": 0.1, "median": 0.25, "max": 0.4}
    assert text == "On x, a chose the threshold 0.25 at the median (0.1 to 0.4)."


def test_many_tuned_cells_do_not_flood_the_terminal():
    _, text = analysed("tuning", *(data(f"x{i}", {"a": cell(chosen={"C": 10})}) for i in range(6)))
    assert text.count("chose") == 2 and "4 more" in text


def test_draws_from_a_range_and_rounds_are_summarised_by_their_spread():
    chosen = [{"C": c, "rounds": rounds} for c, rounds in ((70.0, 12), (0.5, 30), (90.0, 40), (80.0, 250))]
    entry, text = analysed(
        "tuning", data("x", {"a": cell(chosen=chosen)}), tune={"C": {"loguniform": [0.1, 100]}}
    )
    assert entry["ranges"] == {"C": {"min": 0.5, "median": 75, "max": 90}} and entry["at_edge"] == ["C"]
    assert text.startswith(
        "On x, a chose C=75 at the median (0.5 to 90) and to stop at round 35 at the median (12 to 250)."
    )


def test_one_draw_near_the_end_of_a_range_is_no_edge():
    cells = {"a": cell(chosen={"C": 99.5})}
    entry, _ = analysed("tuning", data("x", cells), tune={"C": {"loguniform": [0.1, 100]}})
    assert entry["at_edge"] == []
