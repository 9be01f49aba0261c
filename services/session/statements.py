"""A cell's own statements, and the variables that each reads and sets."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from textwrap import dedent

_SHOWS = ("print", "display", "show", "pprint")
_TESTS = (ast.Compare, ast.BinOp, ast.UnaryOp, ast.Call)
_ADDS = ("append", "extend", "insert", "update", "add", "add_trace")


@dataclass(frozen=True)
class Statement:
    lines: range
    text: str
    reads: tuple[str, ...]
    """In the order written."""
    sets: frozenset[str]
    alters: frozenset[str]
    """Variables of which it sets a part."""
    parts: frozenset[str]
    """The columns that it sets, where they are written out."""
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
    constants = (one.value for target in targets for one in ast.walk(target) if isinstance(one, ast.Constant))
    return Statement(
        lines=span,
        text="\n".join(lines[span.start - 1 : span.stop - 1]),
        reads=tuple(dict.fromkeys(reads)),
        sets=frozenset(sets),
        alters=frozenset(map(_root, targets)),
        parts=frozenset(one for one in constants if isinstance(one, str)),
        tests=tuple(_tests(nodes)),
        shows=shows,
        is_loop=isinstance(node, ast.For | ast.While),
    )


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
