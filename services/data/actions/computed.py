"""A new column from two others, or from a spreadsheet-like formula. A formula is parsed, never pasted."""

import ast
import re
from typing import Annotated, Literal

from ...errors import InputError
from ..pycode import literal
from .base import TableAction, new_column
from .fields import AskChoice, AskColumn, AskText
from .script import Script
from .tables import Label, Table
from .values import number

_HOW = {
    "multiply": "Multiply",
    "divide": "Divide",
    "add": "Add",
    "subtract": "Subtract",
    "days": "Days from one date to another",
    "join": "Join texts",
    "formula": "A formula",
}
_SIGNS = {"multiply": "*", "divide": "/", "add": "+", "subtract": "-"}
_PICKED = ("how", (*_SIGNS, "days", "join"))
_FUNCTIONS = {"abs": "abs", "sqrt": "np.sqrt", "log": "np.log", "log10": "np.log10", "exp": "np.exp"}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "**"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_HELP = (
    "Put column names in square brackets. Use + - * / ^ %, comparisons, and, or, not, "
    'round(x, digits), abs, sqrt, log, log10, exp and if(test, "then", "else").'
)


class Compute(TableAction):
    key, group, name, icon = "compute", "Shape", "Computed column", "calculate"
    words = "compute, calculate, formula, new column, add column, multiply, divide, subtract, ratio, margin"

    how: Annotated[
        Literal["multiply", "divide", "add", "subtract", "days", "join", "formula"],
        AskChoice("Work out", _HOW),
    ] = "multiply"
    first: Annotated[Label | None, AskColumn("First column", start="measure", when=_PICKED)] = None
    second: Annotated[
        Label | None, AskColumn("Second column", start="measure", empty="A fixed value", when=_PICKED)
    ] = None
    constant: Annotated[str, AskText("Fixed value", required=True, when=("second", (None,)))] = ""
    formula: Annotated[
        str,
        AskText("Formula", "([Price] - [Cost]) / [Price]", True, help=_HELP, when=("how", ("formula",))),
    ] = ""
    new_name: Annotated[str, AskText("Name of the new column", "Automatic")] = ""

    def write(self, script: Script, table: Table) -> None:
        name = new_column(table, self.new_name, self._usual())
        value = _Formula(table, self.formula).code() if self.how == "formula" else self._picked(table)
        if self.how == "divide" and self.second is not None:
            script.notes.append("Where the divisor is zero, the result is missing.")
        script.add(f"{script.copy(table).name}[{literal(name)}] = {value}")

    def _picked(self, table: Table) -> str:
        if self.first is None:
            raise InputError("Choose the first column.")
        if self.how == "days":
            if self.second is None:
                raise InputError("Choose a second column of dates.")
            return f"({table.dates(self.second)} - {table.dates(self.first)}).dt.days"
        if self.how == "join":
            first = f'{table.text(self.first)}.fillna("")'
            second = (
                literal(self.constant) if self.second is None else f'{table.text(self.second)}.fillna("")'
            )
            return f'({first} + " " + {second}).str.strip()'
        if self.second is None:
            if self.how == "divide" and not number(self.constant):
                raise InputError("Nothing can be divided by zero.")
            return f"{_operand(table, self.first)} {_SIGNS[self.how]} {literal(number(self.constant))}"
        second = _operand(table, self.second)
        if self.how == "divide":
            second = f"{second}.mask({second} == 0)"
        return f"{_operand(table, self.first)} {_SIGNS[self.how]} {second}"

    def _usual(self) -> str:
        second = self.constant if self.second is None else self.second
        if self.how in _SIGNS:
            return f"{self.first} {_SIGNS[self.how].replace('*', '×')} {second}"
        return {"days": f"days from {self.first} to {second}", "join": f"{self.first} {second}"}.get(
            self.how, "computed"
        )

    def describe(self) -> str:
        return f"Add the column {self.new_name or self._usual()}"


def _operand(table: Table, label: Label) -> str:
    column = table.column(label, "number", "flag")
    # Arithmetic on narrow or unsigned integers wraps round without a word.
    narrow = column.kind == "flag" or (column.whole and column.dtype.lower() != "int64")
    return table.values(label) + '.astype("Int64")' * narrow


class _Formula:
    def __init__(self, table: Table, text: str) -> None:
        self._table = table
        self._text = text
        self._columns = {column.name: column.label for column in table.columns if column.name.isidentifier()}

    def code(self) -> str:
        by_name = {f"[{column.name}]": column.label for column in self._table.columns}
        known = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
        tokens = re.compile(rf"""{known}|\[[^\]]*\]|"[^"]*"|'[^']*'|[<>!=]=|<>|[=^\n]|(?i:\bif\s*\()""")

        def translate(found: re.Match[str]) -> str:
            token = found.group()
            if token in by_name:
                name = f"__column_{len(self._columns)}"
                self._columns[name] = by_name[token]
                return f" {name} "
            if token[0] == "[":
                raise InputError(f"The table has no column “{token[1:-1]}”.")
            if token[0] in "\"'":
                return repr(token[1:-1])
            return (
                "__if("
                if token[-1] == "("
                else {"=": "==", "<>": "!=", "^": "**", "\n": " "}.get(token, token)
            )

        try:
            text = tokens.sub(translate, self._text.strip().removeprefix("=")).strip()
            code = self._code(ast.parse(text, mode="eval").body, outer=True)
        except (SyntaxError, RecursionError, MemoryError):
            raise InputError("The formula is incomplete. Check its brackets and signs.") from None
        return code

    def _code(self, node: ast.expr, *, outer: bool = False) -> str:
        match node:
            case ast.Constant(value=bool() | int() | float() | str() as value):
                return literal(value)
            case ast.Name(id=name):
                if name not in self._columns:
                    raise InputError(f"The table has no column “{name}”. Put names in square brackets.")
                label = self._columns[name]
                kind = self._table.column(label).kind
                if kind == "number":
                    return _operand(self._table, label)
                return self._table.text(label) if kind == "text" else self._table.values(label)
            case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
                return self._call(function.lower(), arguments)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                # Whole numbers to a power overflow or, as 9^9^9, never finish.
                base = f"({self._amount(left)} * 1.0)" if isinstance(op, ast.Pow) else self._amount(left)
                code = f"{base} {_ARITHMETIC[type(op)]} {self._amount(right)}"
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                code = f"-{self._amount(operand)}"
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return f"np.logical_not({self._test(operand)})"
            case ast.BoolOp(op=op, values=values):
                code = (" & " if isinstance(op, ast.And) else " | ").join(map(self._test, values))
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _COMPARISONS:
                code = f"{self._code(left)} {_COMPARISONS[type(op)]} {self._code(right)}"
            case _:
                raise InputError(f"That is more than a formula can do. {_HELP}")
        return code if outer else f"({code})"

    def _is_test(self, node: ast.expr) -> bool:
        match node:
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()) | ast.Constant(value=bool()):
                return True
            case ast.Name(id=name) if name in self._columns:
                return self._table.column(self._columns[name]).kind == "flag"
        return False

    def _test(self, node: ast.expr) -> str:
        """On numbers, pandas' `&` and `|` would work bit by bit."""
        code = self._code(node)
        if not self._is_test(node):
            raise InputError("The words and, or and not need a comparison, such as [Units] > 0.")
        return code

    def _amount(self, node: ast.expr) -> str:
        """True counts as 1. To pandas, true plus true is true."""
        if not self._is_test(node):
            return self._code(node)
        return f'pd.Series({self._code(node, outer=True)}, {self._table.name}.index).astype("Int64")'

    def _call(self, function: str, arguments: list[ast.expr]) -> str:
        parts = [self._code(argument, outer=True) for argument in arguments]
        if function in _FUNCTIONS and len(parts) == 1:
            return f"{_FUNCTIONS[function]}({parts[0]})"
        if function == "round" and len(parts) in (1, 2):
            return f"round({', '.join(parts)})"
        if function == "__if" and len(parts) == 3:
            test = f"pd.Series({parts[0]}, {self._table.name}.index).fillna(False).astype(bool)"
            return f"pd.Series(np.where({test}, {parts[1]}, {parts[2]}), {self._table.name}.index)"
        raise InputError(f"{function.strip('_')} with {len(parts)} values is not a known function. {_HELP}")
