"""A cell's own statements, and the variables that each reads and sets."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from textwrap import dedent

_SHOWS = ("print", "display", "show", "pprint")
_TOTALS = frozenset(["sum", "cumsum", "mean", "median"])
_DRAWS_TOTALS = ("histogram", "bar", "pie", "treemap", "sunburst")
_UNREPEATS = frozenset(
    ["drop_duplicates", "first", "last", "max", "min", "isna", "notna", "duplicated", "size", "nunique"]
)
_TESTS = (ast.Compare, ast.BinOp, ast.UnaryOp, ast.Call)
_ADDS = ("append", "extend", "insert", "update", "add", "add_trace")


@dataclass(frozen=True)
class Total:
    """A sum or an average over rows."""

    table: str
    columns: frozenset[str] | None
    """None for all of them."""
    joins: bool
    """Its own expression joins the table to another first."""

    def takes(self, column: str) -> bool:
        return self.columns is None or column in self.columns


@dataclass(frozen=True)
class Statement:
    lines: range
    text: str
    reads: tuple[str, ...]
    """In the order written."""
    uses: tuple[str, ...]
    """Those of `reads` whose rows it takes, as often as it does. A name inside a mask only picks rows."""
    sets: frozenset[str]
    alters: frozenset[str]
    """Variables of which it sets a part."""
    parts: frozenset[str]
    """The columns that it sets, where they are written out."""
    labels: frozenset[str]
    """Whatever could be a column's name in it."""
    totals: tuple[Total, ...]
    tests: tuple[str, ...]
    """What it selects rows by, in the order that they run, with bare column names: `status == 'paid'`."""
    shows: bool
    is_loop: bool


@lru_cache(maxsize=4096)
def statements_of(code: str) -> tuple[Statement, ...]:
    """None at all for code that is not Python. IPython's `%` and `!` lines are passed over."""
    # IPython drops the blank lines and the indent at the start before it numbers the lines.
    given = dedent(re.sub(r"\A\s*\n", "", code)).split("\n")
    lines = ["" if line.startswith(("%", "!")) else line for line in given]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body = ast.parse("\n".join(lines)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()
    return tuple(_statement(node, lines, last=node is body[-1]) for node in body)


def loop_variables(code: str) -> set[str]:
    """The names that only its loops set."""
    every = statements_of(code)
    outside = {name for one in every if not one.is_loop for name in one.sets}
    return {name for one in every if one.is_loop for name in one.sets} - outside


def _statement(node: ast.stmt, lines: list[str], *, last: bool) -> Statement:
    span = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    nodes = list(ast.walk(node))
    names = sorted(
        (one for one in nodes if isinstance(one, ast.Name)), key=lambda n: (n.lineno, n.col_offset)
    )
    reads = [one.id for one in names if isinstance(one.ctx, ast.Load) or isinstance(node, ast.AugAssign)]
    sets = {one.id for one in names if isinstance(one.ctx, ast.Store)}
    targets: list[ast.expr] = []
    shows = last and isinstance(node, ast.Expr)
    for one in nodes:
        match one:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                targets.append(one)
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called)) if called in _SHOWS:
                shows = True
            case ast.Expr(ast.Call(ast.Attribute(owner, method), keywords=options)):
                if any(option.arg == "inplace" for option in options):
                    sets.add(_root(owner))
                elif method in _ADDS:
                    targets.append(owner)
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        sets, targets, shows = {node.name}, [], False
    parts = {name for target in targets for name in _columns_set(target)}
    for one in nodes:
        if isinstance(one, ast.Call) and isinstance(one.func, ast.Attribute) and one.func.attr == "assign":
            parts |= {option.arg for option in one.keywords if option.arg}
    picking = {id(name) for one in nodes for picker in _pickers(one) for name in ast.walk(picker)}
    return Statement(
        lines=span,
        text="\n".join(lines[span.start - 1 : span.stop - 1]),
        reads=tuple(dict.fromkeys(reads)),
        uses=tuple(one.id for one in names if isinstance(one.ctx, ast.Load) and id(one) not in picking),
        labels=_texts(node) | {one.attr for one in nodes if isinstance(one, ast.Attribute)},
        totals=tuple(filter(None, (_total(one) for one in nodes if isinstance(one, ast.Call)))),
        sets=frozenset(sets),
        alters=frozenset(map(_root, targets)),
        parts=frozenset(parts),
        tests=tuple(_tests(nodes)),
        shows=shows,
        is_loop=isinstance(node, ast.For | ast.While),
    )


def _texts(*nodes: ast.AST) -> frozenset[str]:
    constants = (one.value for node in nodes for one in ast.walk(node) if isinstance(one, ast.Constant))
    return frozenset(one for one in constants if isinstance(one, str))


def _pickers(node: ast.AST) -> Sequence[ast.AST]:
    match node:
        case ast.Subscript(slice=key):
            return [key]
        case ast.Call(ast.Attribute(attr="drop" | "groupby"), arguments, options):
            return [*arguments, *options]
    return ()


def _columns_set(target: ast.expr) -> frozenset[str]:
    match target:
        case ast.Subscript(slice=ast.Tuple([_, key]) | key) if not isinstance(key, _TESTS):
            return _texts(key)
        case ast.Attribute(attr=name, ctx=ast.Store()):
            return frozenset([name])
    return frozenset()


def _total(call: ast.Call) -> Total | None:
    if not isinstance(call.func, ast.Attribute):
        return None
    method, rows, given = call.func.attr, call.func.value, [*call.args, *call.keywords]
    columns: frozenset[str] | None = None
    if (
        method in _DRAWS_TOTALS
        and isinstance(rows, ast.Name)
        and call.args
        and not isinstance(call.args[0], ast.Constant)
    ):
        rows, columns = call.args[0], _texts(*given[1:])
    elif method in ("agg", "aggregate", "pivot_table"):
        pairs = [pair for one in given for pair in _pairs(one)]
        columns = frozenset(name for name, how in pairs if _texts(how) & _TOTALS) if pairs else None
        if method == "pivot_table":
            columns = _texts(*call.args[:1], *(one for one in call.keywords if one.arg == "values"))
            given = [one for one in call.keywords if one.arg == "aggfunc"] or [ast.Constant("mean")]
        if not _texts(*given) & _TOTALS:
            return None
    elif method not in _TOTALS:
        return None
    methods: list[str] = []
    while isinstance(rows, ast.Call | ast.Subscript | ast.Attribute):
        match rows:
            case ast.Call(ast.Attribute(owner, name)):
                methods.append(name)
                rows = owner
            case ast.Call():
                return None
            case ast.Subscript(owner):
                columns, rows = columns if columns is not None else _columns_set(rows) or None, owner
            case ast.Attribute(owner, name):
                columns, rows = (
                    frozenset([name]) if columns is None and name not in ("loc", "iloc") else columns,
                    owner,
                )
    if not isinstance(rows, ast.Name) or _UNREPEATS.intersection(methods):
        return None
    return Total(rows.id, columns, "merge" in methods or "join" in methods)


def _pairs(argument: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each column that an argument of `agg` names, with its statistics."""
    match argument:
        case ast.Dict(keys, values):
            yield from (
                (str(key.value), how)
                for key, how in zip(keys, values, strict=True)
                if isinstance(key, ast.Constant)
            )
        case ast.keyword(value=ast.Tuple([ast.Constant(name), how])):
            yield str(name), how


def _tests(nodes: list[ast.AST]) -> Iterator[str]:
    selecting = (one for one in nodes if isinstance(one, ast.Subscript | ast.Call))
    for node in sorted(selecting, key=lambda one: (one.end_lineno, one.end_col_offset)):
        match node:
            case ast.Call(ast.Attribute(attr="query"), [ast.Constant(str(text)), *_]):
                yield text
            case ast.Subscript(slice=ast.Tuple([test, *_]) | test, ctx=ast.Load()) if isinstance(
                test, _TESTS
            ):
                yield re.sub(r"\b\w+\['([^']*)'\]", r"\1", ast.unparse(test))


def _root(target: ast.expr) -> str:
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""
