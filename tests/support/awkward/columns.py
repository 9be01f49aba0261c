"""Independent checks of actions on columns, joins, tests and models."""

import statistics
from pathlib import Path

import pandas as pd
import pytest

from services.data.actions.ask_model import AskModel

from .case import ROWS, last, listed


def check_choose_columns(c, do):
    assert list(do(columns=[c.n, c.t]).table) == [c.n, c.t]
    assert list(do(columns=[c.n, c.t], how="remove").table) == [c.u, c.m, c.d]


def check_rename(c, do):
    new = c.words[0] + " renamed"
    assert list(do(names=[{"column": c.u, "to": new}]).table) == [c.t, new, c.n, c.m, c.d]


def check_change_type(c, do):
    assert listed(do(column=c.m, to="text").table[c.m]) == list(map(str, c.ms))
    assert listed(do(column=c.n, to="whole", allow_loss=True).table[c.n]) == [
        n if n is not None and n % 1 == 0 else None for n in c.ns
    ]


def check_date_parts(c, do):
    assert last(do(column=c.d, parts=["week"]).table) == [day.isocalendar().week for day in c.ds]


def check_bins(c, do):
    assert last(do(column=c.m, how="edges", edges="2").table) == [
        "under 2" if m < 2 else "2 and over" for m in c.ms
    ]


def check_ask_model(c, do):
    labels, new = ("yes", c.words[0] + "!"), c.words[1] + " label"
    action = AskModel(table="df", column=c.t, labels=labels, into=new).reading("0" * 10)
    Path("answers").mkdir(exist_ok=True)
    stored = {"text": c.words[:2], "answer": labels, "outcome": "answered"}
    pd.DataFrame(stored).to_parquet(action.answers)
    outcome = do(column=c.t, labels=labels, into=new, answers=action.answers)
    assert listed(outcome.table[new]) == list(map(dict(zip(c.words, labels, strict=False)).get, c.ts))
    gaps = c.ts.count(c.words[2]) * bool(c.words[2].strip())
    assert outcome.printed.endswith(f"there: {gaps} not asked yet.\n") if gaps else not outcome.printed
    assert outcome.printed.count("\n") <= 1


def check_clean_text(c, do):
    cleaned = do(columns=[c.t], find=c.words[0], replacement=c.words[1]).table[c.t]
    assert listed(cleaned) == [text and " ".join(text.replace(*c.words[:2]).split()) for text in c.ts]


def check_split_text(c, do):
    mark = c.words[0][0]
    found = last(do(column=c.t, separator=mark).table)
    assert [text and text.strip() for text in found] == [
        t.partition(mark)[2].strip() if t and mark in t else None for t in c.ts
    ]


def check_compute(c, do):
    assert last(do(how="divide", first=c.n, second=c.m).table) == [
        n / m if m and n is not None else None for n, m in zip(c.ns, c.ms, strict=True)
    ]
    found = last(do(how="formula", formula=f"[{c.n}] * 2 - [{c.m}]").table)
    assert found == [None if n is None else n * 2 - m for n, m in zip(c.ns, c.ms, strict=True)]


def check_append(c, do):
    both = do({"more": c.frame[[c.m, c.t]].head(2)}, others=["more"]).table
    assert (listed(both[c.m]), last(both)) == (c.ms + c.ms[:2], ["df"] * ROWS + ["more"] * 2)


def check_join(c, do):
    other = pd.DataFrame({c.u: [*c.words[:2], None], c.n: [100, 200, 300]})
    joined = do({"other": other}, other="other", on=[{"left": c.t, "right": c.u}])
    assert last(joined.table) == [{c.words[0]: 100, c.words[1]: 200}.get(text) for text in c.ts]
    assert "16 of 24" in joined.printed


def check_correlation(c, do):
    assert do(columns=[c.n, c.m]).table.iloc[0, 1] == pytest.approx(
        statistics.correlation(c.ns[1:], c.ms[1:])
    )


def check_compare_groups(c, do):
    groups = [
        [n for n, u in zip(c.ns[1:], c.us[1:], strict=True) if u == word] for word in sorted(c.words[:2])
    ]
    outcome = do(column=c.n, by=c.u, method="means")
    assert listed(outcome.table["mean"]) == pytest.approx([statistics.mean(group) for group in groups])
    assert f"groups of {c.u}," in outcome.printed


def check_regression(c, do):
    slope, intercept = statistics.linear_regression(c.ms[1:], c.ns[1:])
    assert listed(do(target=c.n, inputs=[c.m]).table["Coefficient"]) == pytest.approx([intercept, slope])


def check_predict(c, do):
    outcome = do(target=c.u, inputs=[c.t, c.n, c.d])
    assert sorted(outcome.table["Column"]) == sorted(map(str, (c.t, c.n, c.d)))
    assert "On 6 held-out rows" in outcome.printed


def check_clusters(c, do):
    found = last(do(columns=[c.n], count=2).table)
    in_order = [cluster for _, cluster in sorted(zip(c.ns[1:], found[1:], strict=True))]
    assert found[0] is None
    assert sum(a != b for a, b in zip(in_order, in_order[1:], strict=False)) == 1  # noqa: RUF007


def check_sql(c, do):
    word = c.words[0].replace("\0", "")
    found = do(query=f"SELECT sum(#4) AS total, '{word.replace(chr(39), chr(39) * 2)}' AS word FROM df").table
    assert found.iloc[0].tolist() == [sum(c.ms), word]


def check_recode(c, do):
    changes = [{"values": c.words[:2], "to": c.words[2] + "!"}]
    found = do(column=c.t, changes=changes).table
    assert listed(found[c.t]) == [c.words[2] + "!" if t in c.words[:2] else t for t in c.ts]
    found = do(column=c.m, changes=[{"values": [1, 2], "to": "1.5"}], others="value", other="0").table
    assert listed(found[c.m]) == [1.5 if m in (1, 2) else 0 for m in c.ms]


def check_conditional(c, do):
    rules = [
        {"column": c.n, "test": "above", "value": "0", "then": f"up {c.words[1]}"},
        {"column": c.t, "values": [c.words[0]], "then": "first"},
    ]
    wanted = [
        None if n is None else f"up {c.words[1]}" if n > 0 else t and ("first" if t == c.words[0] else "rest")
        for n, t in zip(c.ns, c.ts, strict=True)
    ]
    assert last(do(rules=rules, otherwise="rest").table) == wanted


def check_set_role(c, do):
    assert listed(do(column=c.m, role="id").table[c.m]) == c.ms
    found = do(column=c.t, role="category", order=[c.words[2], c.words[0]]).table[c.t]
    assert listed(found) == c.ts
    assert listed(found.dropna().sort_values().unique()) == [c.words[2], c.words[0], c.words[1]]


def check_notes(c, do):
    outcome = do(
        about=f"{c.words[0]}\nraise KeyError", columns=[{"column": c.m, "text": f"{c.words[1]}\r1 / 0"}]
    )
    assert outcome.printed == "" and all(line.startswith("#") for line in outcome.code.splitlines())


def check_bring_in(c, do):
    first = pd.DataFrame({c.u: [*c.words[:2], None], c.n: [5, 6, 7]})
    second = pd.DataFrame({c.d: [6, 5], c.m: [2**60 + 1, 3]})
    via = [{"table": "one", "left": c.t, "right": c.u}, {"table": "two", "left": c.n, "right": c.d}]
    outcome = do({"one": first, "two": second}, columns=[{"via": via, "column": c.m}])
    assert last(outcome.table) == [{c.words[0]: 3, c.words[1]: 2**60 + 1}.get(t) for t in c.ts]
    assert f"Warning: {c.ts.count(c.words[2])} rows" in outcome.printed
