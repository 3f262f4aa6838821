import numpy as np
import pandas as pd
import pytest

from foldwise.comparison.compare import compare_table
from foldwise.errors import InputError
from foldwise.score_tables.reader import read_score_table

EXPECTED = {"iris": {"a": 0.9, "b": 0.8}, "wine": {"a": 0.75, "b": 0.5}}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **choices):
        (tmp_path / "scores.csv").write_text(text, encoding=encoding)
        return read_score_table(tmp_path / "scores.csv", **choices)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "dataset,a,b\niris,0.9,0.8\nwine,0.75,0.5\n",
        ",a,b\niris,0.9,0.8\nwine,0.75,0.5\n",
        ",Data set,a,b\n0,iris,0.9,0.8\n1,wine,0.75,0.5\n",
        "\ufeffDatensatz;a;b\r\niris;0,9;0,8\r\nwine;0,75;0,5\r\n",
        "Table 2\n\nname\ta\tb\niris\t90%\t80%\nwine\t75%\t50%\nMean\t82.5%\t65%\nAverage rank\t1\t2\n",
        "dataset,a,b,remark\niris,0.9 ± 0.01*,0.8 (2),easy\nwine,0.75+/-0.1,0.5 (2),hard\n",
        "dataset,model,value\niris,a,0.9\niris,b,0.8\nwine,b,0.5\nwine,a,0.75\n",
        "set,approach,auc\niris,a,0.9\niris,b,0.8\nwine,b,0.5\nwine,a,0.75\n",
        "classifier_name,dataset_name,accuracy\na,iris,0.9\nb,iris,0.8\na,wine,0.75\nb,wine,0.5\n",
        "dataset,fold,a,b\niris,1,1,0.8\niris,2,0.8,0.8\nwine,1,0.5,0.25\nwine,2,1,0.75\n",
        "dataset,rep,a,b\niris,1,1,0.8\niris,2,0.8,0.8\niris,mean,0.9,0.8\niris,std,0.1,0\nwine,1,0.75,0.5\n",
        "dataset,a,b\niris,0.9,0.8\nwine,0.75,0.5\nAverage accuracy,0.82,0.65\nStd. dev.,0.1,0.2\n",
        "dataset,N,#classes,a,a_sd,b,b (SE)\niris,150,3,0.9,0.1,0.8,0.1\nwine,178,3,0.75,0.1,0.5,0.1\n",
    ],
)
def test_the_forms_that_people_write(read, text):
    table = read(text)
    assert table.values.to_dict("index") == EXPECTED
    assert table.higher_is_better


def test_a_spreadsheet(tmp_path):
    pd.DataFrame(EXPECTED).T.to_excel(tmp_path / "scores.xlsx")
    assert read_score_table(tmp_path / "scores.xlsx").values.to_dict("index") == EXPECTED


def test_names_stay_text(read):
    table = read("dataset,None,'=1+1,1\n007,0.1,0.2,0.3\n7,0.2,0.3,0.4\nNA,0.5,0.6,0.7\n")
    assert (list(table.values.index), list(table.values)) == (["007", "7", "NA"], ["None", "=1+1", "1"])


def test_missing_failed_and_infinitely_bad_scores_are_missing(read):
    table = read(
        "dataset,a,b,c\nw,1,,failed\nx,2,?,timeout\ny,3,inf,OOM\nz,4,5,failed\n", higher_is_better=False
    )
    assert table.values.isna().sum().to_dict() == {"a": 0, "b": 3, "c": 4}


def test_a_failed_fold_fails_its_cell(read):
    table = read("dataset,fold,a,b\nx,1,0.5,0.9\nx,2,0.7,\nx,3,,\n")
    np.testing.assert_allclose(table.values.loc["x"], [0.6, np.nan])


@pytest.mark.parametrize(
    ("column", "higher", "has_unit"),
    [("error", False, False), ("RMSE", False, True), ("test_mse", False, True), ("error rate", False, False),
     ("neg_mean_squared_error", True, True), ("auc", True, False)],
)  # fmt: skip
def test_the_metrics_name_gives_its_direction(read, column, higher, has_unit):
    table = read(f"dataset,model,{column}\nx,a,1\nx,b,2\n")
    assert (table.higher_is_better, table.scale_dependent) == (higher, has_unit)


def test_metric_picks_a_column_or_rows(read):
    by_column = "dataset,model,f1,error\nx,a,0.1,0.2\nx,b,0.3,0.4\n"
    by_row = "dataset,model,metric,value\nx,a,f1,0.1\nx,a,error,0.2\nx,b,f1,0.3\nx,b,error,0.4\n"
    for text in (by_column, by_row):
        table = read(text, metric="error")
        assert (table.values.loc["x"].tolist(), table.higher_is_better) == ([0.2, 0.4], False)
        with pytest.raises(InputError, match="several metrics: 'f1' and 'error'"):
            read(text)
        with pytest.raises(InputError, match="Did you mean 'error'"):
            read(text, metric="eror")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset,a,b\nx,0.1,0.2\ny,0.3,0.4x\nz,0.1,0.2\n", "line 3: column 'b' holds scores.*'0.4x'"),
        ("dataset,a,b\nx,0.1,0.2\ny,0.3,inf\n", "line 3.*finite"),
        ("dataset,a,b\nx,0.1,0.2\nx,0.3,0.4\n", "line 3: a second score for 'a' on 'x'"),
        ("dataset,a,b\nx,0.1,0.2\n,0.3,0.4\ny,0.1,0.1\n", "line 3: the cell in column 'dataset' is empty"),
        ("a,b\n0.1,0.2\n0.3,0.4\n", "should name the data sets, but holds scores"),
        ("dataset,a,b\nx,,\ny,,\n", "every score is missing"),
        ("dataset\nx\ny\n", "needs a column of data sets"),
        ("model,iris,wine\na,0.1,0.2\nb,0.3,0.4\n", "its rows are models"),
        (
            "model,fold,value\n"
            + "".join(f"{m},{f},0.5\n" for m, n in (("a", 3), ("b", 5)) for f in range(n)),
            "'a' has 3 folds and 'b' has 5. Scores on different splits cannot be compared as pairs",
        ),
    ],
)
def test_bad_tables_are_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def folds_text(repeats, folds, copies=1):
    scores = np.tile(np.random.default_rng(0).uniform(0.7, 0.9, (repeats * folds, 2)), (copies, 1))
    return "repeat,fold,a,b\n" + "".join(
        f"{i // folds},{i % folds},{a},{b}\n" for i, (a, b) in enumerate(scores)
    )


def only_pair(table):
    return compare_table(table)[0]["per_dataset"]["scores"][0]


def test_folds_choose_the_test(read):
    assert only_pair(read(folds_text(5, 2)))["test"] == "five_by_two_f"
    assert only_pair(read(folds_text(1, 5, copies=10))) == pytest.approx(only_pair(read(folds_text(1, 5))))
    assert "give test_train_ratio" in compare_table(read(folds_text(10, 1)))[0]["verdict"]
    holdouts = only_pair(read(folds_text(10, 1), test_train_ratio=1 / 9))
    assert holdouts == pytest.approx(only_pair(read(folds_text(1, 10))))


def test_one_score_a_model_allows_no_test(read):
    (comparison,) = compare_table(read("dataset,a,b\nx,0.9,0.1\n"))
    assert comparison["not_separated_from_best"] == ["a", "b"]
    assert "no test can find any difference" in comparison["verdict"]


def test_a_family_column_makes_blocks(read):
    (comparison,) = compare_table(read("dataset,family,a,b\nx,x,0.9,0.1\nx+,x,0.8,0.1\ny,y,0.5,0.6\n"))
    assert comparison["blocks"] == {"x": ["x", "x+"], "y": ["y"]}


def test_the_order_of_the_rows_does_not_matter(read):
    header, *rows = folds_text(5, 2).splitlines()
    by_fold = "\n".join([header, *rows[::2], *rows[1::2]])
    assert only_pair(read(by_fold)) == pytest.approx(only_pair(read(folds_text(5, 2))))


def test_a_constant_difference_on_three_folds_is_not_certain(read):
    assert only_pair(read("fold,a,b\n1,0.9,0.8\n2,0.7,0.6\n3,0.8,0.7\n"))["p"] == 0.25


def test_one_model_with_folds_is_described(read):
    table = read("dataset,repeat,seed,fold,a\nx,1,7,1,0.9\nx,1,7,2,0.7\n")
    assert compare_table(table)[0]["verdict"].startswith("On x, a has score 0.8, and there is no other")


def test_names_that_only_look_like_summaries_stay(read):
    table = read("dataset,mean,cart_se\nSE,0.9,0.8\nUK,0.7,0.6\n")
    assert (list(table.values.index), list(table.values.columns)) == (["SE", "UK"], ["mean", "cart_se"])


def test_rows_named_as_folds_are_not_data_sets(read):
    table = read(",a,b\nFold 1,1,0.8\nFold 2,0.8,0.7\nFold 3,0.9,0.9\nMean,0.9,0.8\nSD,0.1,0.1\n")
    (comparison,) = compare_table(table)
    assert comparison["test"] == "corrected_t"
    assert comparison["datasets"]["scores"]["values"] == pytest.approx({"a": 0.9, "b": 0.8})


@pytest.mark.parametrize(
    ("name", "has_unit"), [("Error (%)", False), ("RMSE (test)", True), ("mse_cv", True)]
)
def test_a_qualifier_does_not_hide_a_loss(read, name, has_unit):
    table = read(f"dataset,model,{name}\niris,a,1\niris,b,2\n")
    assert (table.higher_is_better, table.scale_dependent) == (False, has_unit)


def test_a_results_folders_own_scores_point_to_the_folder(read):
    table = read(
        "dataset,model,resampling,repeat,fold,metric,value\nx,a,loo,0,0,rmse,1\nx,a,loo,0,1,rmse,2\n"
    )
    assert "Compare the folder instead" in table.notes[0]
