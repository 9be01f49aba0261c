import csv
import io

import pandas as pd
import pytest

from services.kernels.inside import spreadsheets
from services.spreadsheets import to_csv

FORMULAS = ["=1+1", "+A1", "-1+1", "@x", " =1", "\tx", "\rx", "＝1+1", "＋A1", "－5", "＠x", " ＝1"]
HARMLESS = ["-5", "+2", "-.5", "-1.5e-3", "007", "a=b", "a＝b", "{=A1}", ""]


def from_the_app(texts, path):
    path.write_bytes(to_csv([text] for text in ["text", *texts]))


def from_a_kernel(texts, path):
    spreadsheets._csv(pd.DataFrame({"text": texts}), path)


@pytest.mark.parametrize("write", [from_the_app, from_a_kernel])
def test_every_csv_guards_the_same_texts(write, tmp_path):
    path = tmp_path / "out.csv"
    write(FORMULAS + HARMLESS, path)
    rows = csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""))
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS] + HARMLESS
