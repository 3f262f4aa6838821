"""Reading a file of new rows."""

from pathlib import Path

from files_support import write
from foldwise.data.dataset import Column
from foldwise.data.entry import Entry
from foldwise.data.new_rows import read_new_rows
from foldwise.limits import Limits


def test_rows_and_columns_without_any_value_get_a_warning():
    def warnings(text):
        table = read_new_rows(Path(write(text, "new.csv")), Entry(), [Column("a"), Column("b")], {}, Limits())
        return [notice.message for notice in table.notices if notice.level == "warning"]

    assert warnings("a,b\n1,\n2,3\n") == []
    [message] = warnings("a,b\n1,\n2,\n")
    assert "no value in 'b'" in message
    [message] = warnings("a,b\n1,2\nNA,NA\n3,4\n")
    assert "1 row with none of the model's inputs, such as new row 2" in message
