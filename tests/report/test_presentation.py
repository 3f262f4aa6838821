"""`foldwise report` with models=, datasets=, names=, digits=, percent= and show=."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier

import foldwise
from foldwise.cli.commands import compare, predict
from foldwise.cli.commands.report import main
from foldwise.document.blocks import Paragraph
from foldwise.errors import InputError
from report_support import HOSTILE, PANEL, classes_data, composed, fit_study, tables_of, visible_text, written

GRID = {f"knn(n_neighbors={k})": {"n_neighbors": k} for k in (1, 9)}
MODELS = PANEL | {name: KNeighborsClassifier(**point) for name, point in GRID.items()}


def study(folder, datasets=1, **settings):
    data = {f"d{seed}": classes_data(seed) for seed in range(datasets)}
    return written(fit_study(folder / "study", data, MODELS, points=GRID, **settings))


def rebuilt(folder, *arguments):
    assert main([str(folder), "formats=[]", *arguments]) == 0
    (comparison,) = json.loads((folder / "comparison.json").read_text())["comparisons"]
    return comparison


def page_of(folder):
    return " ".join(visible_text((folder / "report.html").read_text()).split())


def table_of(folder, name="scores-accuracy", suffix="md"):
    return (folder / "tables" / f"{name}.{suffix}").read_text()


def by_pair(pairs, *keys):
    return {(pair["a"], pair["b"]): [pair[key] for key in keys] for pair in pairs}


@pytest.mark.parametrize("control", [None, "lda"])
def test_hiding_models_changes_no_adjusted_p_value(tmp_path, control):
    folder = study(tmp_path, datasets=8, control=control)
    whole, some = rebuilt(folder), rebuilt(folder, "models=[dummy,lda,bayes]")
    assert sorted(some["models"]) == ["bayes", "dummy", "lda"]
    families = [(whole["pairs"], some["pairs"], ("p_wilcoxon", "p_wilcoxon_holm", "winner"))]
    families += [
        (whole["per_dataset"][name], pairs, ("p", "p_holm", "winner", "fragile"))
        for name, pairs in some["per_dataset"].items()
    ]
    for of_all, shown, keys in families:
        assert len(shown) == (2 if control else 3)
        assert by_pair(shown, *keys).items() <= by_pair(of_all, *keys).items()
    alone = foldwise.load(fit_study(tmp_path / "alone", {"d0": classes_data(0)}, control=control).folder)
    assert by_pair(alone.compare().per_dataset["d0"], "p_holm") != by_pair(
        some["per_dataset"]["d0"], "p_holm"
    )


def test_the_report_says_what_is_hidden_and_if_that_was_the_best(tmp_path):
    folder = study(tmp_path)
    best = rebuilt(folder)["best"]
    others = [model for model in MODELS if model != best]
    comparison = rebuilt(folder, f"models={json.dumps(others)}")
    assert "Holm over 10 pairs" in comparison["verdict"]
    assert f"Not shown: {best}." in page_of(folder)
    assert f"Of all models, {best} ranks first." in page_of(folder)
    assert "We evaluated 5 models" in table_of(folder, "methods")
    assert "We report 4 of them" in table_of(folder, "methods")
    assert list(pd.read_csv(folder / "tables/scores-accuracy.csv")["Model"]) == comparison["models"]
    assert best not in comparison["models"]


def test_the_best_is_still_corrected_for_a_choice_among_all_models(tmp_path):
    folder = study(tmp_path)
    whole = rebuilt(folder)
    some = rebuilt(folder, f"models=[dummy,'{whole['best']}']")
    overall = [
        [best for best in one["datasets"]["d0"]["winners"] if not best["base"]] for one in (whole, some)
    ]
    assert overall[0] == overall[1]
    assert overall[1][0]["candidates"] == 5
    assert "ranks first" not in " ".join(some["notes"])


def test_a_grids_name_stands_for_all_its_settings(tmp_path):
    folder = study(tmp_path)
    assert set(rebuilt(folder, "models=[knn]", "names={knn: k-NN}")["models"]) == set(GRID)
    assert "k-NN(n_neighbors=9)" in table_of(folder)


def test_chosen_data_sets_are_compared_as_a_study_of_those_alone(tmp_path):
    folder = study(tmp_path, datasets=7)
    chosen = rebuilt(folder, "datasets=[d4,d1,d2]")
    data = {f"d{seed}": classes_data(seed) for seed in (4, 1, 2)}
    alone = foldwise.load(fit_study(tmp_path / "alone", data, MODELS, points=GRID).folder)
    assert chosen == alone.compare()[0]
    assert "not shown: d0, d3, d5 and d6." in page_of(folder)
    assert "also ran on d0, d3, d5 and d6" in table_of(folder, "methods")


def test_names_change_the_words_and_no_number(tmp_path):
    folder = study(tmp_path, datasets=3, control="lda")
    before, numbers = rebuilt(folder), pd.read_csv(folder / "tables/scores-accuracy.csv", index_col=0)
    names = {"lda": "bayes", "bayes": HOSTILE[7], "knn(n_neighbors=1)": "1-NN, plain", "d0": "Heart & lung"}
    assert rebuilt(folder, f"names={json.dumps(names)}") == before
    pd.testing.assert_frame_equal(
        pd.read_csv(folder / "tables/scores-accuracy.csv", index_col=0),
        numbers.rename(names).rename(columns=names),
    )
    assert r"Heart \& lung" in table_of(folder, suffix="tex")
    assert "the control, bayes" in page_of(folder)
    assert "Rebuilt" not in page_of(folder)


def test_digits_percent_and_show_shape_the_table_but_not_its_csv(tmp_path):
    folder = study(tmp_path)
    rebuilt(folder, "digits=1", "percent=true", "show=[sensitivity,mcc]")
    scores = foldwise.load(folder).summary.set_index(["model", "metric"])["value"]["lda"]
    header, *rows = (line.strip("| ").split(" | ") for line in table_of(folder).splitlines())
    assert header == ["Model", "accuracy (%)", "Low", "High", "recall (%)", "mcc"]
    (row,) = ([cell.replace("*", "") for cell in row] for row in rows if row[0] == "lda")
    assert row[1].startswith(f"{100 * scores['accuracy']:.1f} ±")
    assert row[4:] == [f"{100 * scores['recall']:.1f}", f"{scores['mcc']:.3f}"]
    assert pd.read_csv(folder / "tables/scores-accuracy.csv", index_col=0)["recall"]["lda"] == pytest.approx(
        scores["recall"]
    )


def test_the_command_on_the_page_makes_the_same_page(tmp_path):
    folder = study(tmp_path, datasets=3)
    rebuilt(
        folder, "models=[lda,knn]", 'names={lda: "Fisher\'s: LDA"}', "digits=2", "percent=true", "metric=f1"
    )
    page = (folder / "report.html").read_text()
    command = page_of(folder).partition("from the stored predictions: ")[2].partition(" Seed:")[0]
    rebuilt(folder)
    assert (folder / "report.html").read_text() != page
    main([*shlex.split(command)[2:], "formats=[]"])
    assert (folder / "report.html").read_text() == page


def test_the_commands_of_a_report_in_another_folder_write_there(tmp_path):
    folder = study(tmp_path)
    own = (folder / "report.html").read_text()
    main([str(folder), "models=[lda,bayes]", "formats=[]", "out=paper"])
    command = page_of(Path("paper")).partition("It refits nothing. ")[2].partition(" Methods")[0]
    main(shlex.split(command)[2:])
    assert list(Path("paper/figures").glob("*.pdf"))
    assert (folder / "report.html").read_text() == own


def test_two_models_of_many_are_still_said_to_be_adjusted_and_forecast_so(tmp_path):
    foldwise.evaluate(
        ["wdbc"], ["lda", "knn", "tree", "naive_bayes", "logistic"], 5, out="s", tracking=False, quiet=True
    )
    folder, alone = Path("s"), foldwise.evaluate(["wdbc"], ["lda", "tree"], 5, tracking=False, quiet=True)
    [pair] = rebuilt(folder, "models=[lda,tree]")["per_dataset"]["wdbc"]
    [row] = pd.read_csv(folder / "tables/differences-wdbc.csv").to_dict("records")
    assert (row["p"], row["Holm p"]) == pytest.approx((pair["p"], pair["p_holm"]))
    assert pair["p"] < pair["p_holm"]
    assert "t test, Holm, alpha" in table_of(folder)
    assert "Holm's adjustment over all pairs" in table_of(folder, "methods")
    [forecast] = json.loads((folder / "analysis.json").read_text())["precision"]["entries"]
    assert alone.analyse()["precision"]["entries"][0]["repeats"]["enough"] == 10
    assert forecast["repeats"]["enough"] != 10


def test_the_answer_says_that_it_is_among_those_shown_and_names_an_unbeaten_hidden_baseline():
    X, y = classes_data()
    models = ["dummy", "lda", "naive_bayes"]
    folder = foldwise.evaluate((X, y[::-1]), models, 5, tracking=False, quiet=True).folder
    rebuilt(folder, "models=[lda,naive_bayes]")
    assert "This answer is about 2 of the 3 models. None of them is shown to beat dummy" in page_of(folder)


def test_names_cannot_merge_two_grids(tmp_path):
    models = {"knn": {"grid": {"n_neighbors": [1, 9]}}, "tree": {"grid": {"max_depth": [1, 3]}}}
    results = foldwise.evaluate(["iris"], models, 3, tracking=False, quiet=True)
    with pytest.raises(InputError, match="would call 2 models 'M'"):
        results.report(names={"knn": "M", "tree": "M"})


def test_predict_ignores_a_report_that_hides_the_recommended_model(capsys):
    foldwise.evaluate(["wine"], ["lda", "tree", "dummy"], 3, out="s", tracking=False, quiet=True)
    load_wine(as_frame=True).data.to_csv("new.csv", index=False)
    rebuilt(Path("s"), "models=[tree,dummy]")
    assert predict.main(["s", "new.csv"]) == 0
    assert "Fitted lda, the recommended model" in capsys.readouterr().out


def test_entries_on_the_same_rows_count_once_in_the_effect_of_noise():
    data = {"a": classes_data(0), "again": classes_data(0), "b": classes_data(1)}
    results = foldwise.evaluate(data, ["lda"], 3, noise={"attributes": 2}, tracking=False, quiet=True)
    [entry] = results.analyse()["noise"]["entries"]
    assert (len(entry["cells"]), entry["models"]["lda"]["datasets"]) == (3, 2)


def test_joined_folders_take_the_same_choices(tmp_path):
    folders = [str(fit_study(tmp_path / f"d{at}", {f"d{at}": classes_data(at)}).folder) for at in range(2)]
    choices = ["models=[lda,bayes]", "names={lda: LDA}", "digits=2", "formats=[]", "out=joined"]
    assert compare.main([*folders, *choices]) == 0
    assert set(pd.read_csv("joined/tables/scores-accuracy.csv", index_col=0)) == {"LDA", "bayes"}
    with pytest.raises(InputError, match="holds only a report"):
        main(["joined"])


def test_python_writes_the_same_page(tmp_path):
    folder = study(tmp_path)
    rebuilt(folder, "models=[lda,knn]", "names={lda: LDA}", "digits=2", "metric=f1")
    page = foldwise.load(folder).report(models=["lda", "knn"], names={"lda": "LDA"}, digits=2, metric="f1")
    assert page.read_text() == (folder / "report.html").read_text()


def test_a_rebuild_names_the_files_that_it_removes(tmp_path, capsys):
    folder = study(tmp_path)
    rebuilt(folder, "metric=f1")
    said = " ".join(capsys.readouterr().out.split())
    assert "Removed 3 files" in said
    assert all(f"tables/scores-accuracy.{suffix}" in said for suffix in ("tex", "md", "csv"))
    for _ in range(2):
        main([str(folder), "metric=f1", "formats=png"])
        said = capsys.readouterr().out
    assert "Removed" not in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["models=[ldaa]"], "Did you mean 'lda'"),
        (["models=[]"], "one or more names"),
        (["datasets=[d00]"], "Did you mean 'd0'"),
        (["names={ldaa: x}"], "Did you mean 'lda'"),
        (["names={lda: bayes}"], "would call 2 models 'bayes'"),
        (["names={lda: ' '}"], "old names to new ones"),
        (["names=lda"], "must be a mapping"),
        (["digits=-1"], "from 0 to 7"),
        (["percent=2"], "true or false"),
        (["show=[f11]"], "Did you mean 'f1'"),
        (["show=[rmse]"], "rmse is for regression"),
        (["models=[bayes]", "control=lda"], "the control that the others are tested against"),
    ],
)
def test_bad_choices_are_refused(tmp_path, arguments, message):
    results = fit_study(tmp_path / "study", {"d0": classes_data()})
    with pytest.raises(InputError, match=message):
        main([str(results.folder), *arguments])
    assert not (results.folder / "report.html").exists()


def test_every_analysis_takes_a_selection_under_new_names():
    results = foldwise.evaluate(
        {"a": classes_data(0), "b": classes_data(1), "c": classes_data(2)},
        {"lda": {}, "tree": {"tune": {"max_depth": [1, 2]}}, "naive_bayes": {}},
        {"name": "kfold", "folds": 3},
        feature_sets={"all": {}, "few": {"drop": ["x0"]}},
        noise={"attributes": 2, "labels": [0.1]},
        learning_curve=[0.5, 1.0],
        importance=True,
        model_seeds=2,
        tracking={"enabled": False},
        quiet=True,
    )
    whole = results.analyse()
    main(
        [
            str(results.folder),
            "models=[tree,lda]",
            "datasets=[b,a]",
            "names={tree: CART, a: Alpha}",
            "formats=[]",
        ]
    )
    some = json.loads((results.folder / "analysis.json").read_text())
    assert some.keys() == whole.keys()
    assert "naive_bayes" not in json.dumps(some)
    of_all, shown = (
        next(entry for entry in found["feature_sets"]["entries"] if entry["dataset"] == "a")["differences"]
        for found in (whole, some)
    )
    assert shown == [row for row in of_all if row["model"] != "naive_bayes"]
    tables = " ".join(file.read_text() for file in results.folder.glob("tables/*.csv"))
    assert "CART(features=few)" in tables and "Alpha" in tables
    assert "tree(" not in tables and "naive_bayes" not in tables


def test_captions_name_the_positive_class_and_the_macro_average(tmp_path):
    data = {"two": classes_data(), "three": classes_data(classes=3)}
    several = tables_of(composed(fit_study(tmp_path / "several", data, show=("f1", "mcc"))))
    assert "The positive class is 1 on two. On three, f1 is a macro average" in several["scores-f1"].caption
    assert not any("positive" in several[f"scores-{name}"].caption for name in ("accuracy", "mcc"))
    one = tables_of(composed(fit_study(tmp_path / "one", {"three": data["three"]})))
    assert "precision, recall, f1 and roc_auc are macro averages" in one["scores-accuracy"].caption


def test_the_first_screen_has_nothing_on_costs_that_nobody_gave(tmp_path):
    report = composed(fit_study(tmp_path / "study", {"d": classes_data(weights=[0.7])}))
    assert not [block for block in report.answer if isinstance(block, Paragraph) and "cost" in block.text]


def test_the_command_to_repeat_a_study_works_where_it_was_run():
    first = foldwise.evaluate(["iris"], ["lda"], "holdout", tracking={"enabled": False}, quiet=True)
    command = page_of(first.folder).partition("give that to foldwise instead. ")[2].partition(" Seed:")[0]
    program, file = shlex.split(command)
    assert (program, Path(file).resolve()) == ("foldwise", first.folder / "study.yaml")
    from_python = foldwise.evaluate(
        classes_data(), ["lda"], "holdout", tracking={"enabled": False}, quiet=True
    )
    assert "repeat the call of foldwise.evaluate" in page_of(from_python.folder)
