"""Admits one statement that only reads.

A parser cannot see what a function does, so this stands in front of a read-only transaction, and not in its place.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from ...errors import InputError
from ...store.events import Bound
from .engines import Engine
from .engines.base import Parameters

MOST_CHARACTERS = 100_000
_ONLY_READS = "Only one statement that reads is run, such as a SELECT."
_WRITING = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock, exp.TruncateTable)
_WRITING_WORDS = frozenset(
    "insert update delete merge drop create alter truncate grant revoke deny exec execute call commit rollback "  # noqa: SIM905
    "begin declare set use backup restore shutdown kill dbcc waitfor reconfigure bulk disable enable into".split()
)
_BEYOND_A_TRANSACTION = re.compile(
    r"dblink\w*|lo_\w+|set_config|setval|nextval|\w+_to_xml\w*|ts_(stat|rewrite)"
    r"|pg_(read|ls|stat_file|stat_reset|stat_statements_reset|file|terminate|cancel|reload|rotate|promote|switch"
    r"|advisory|try_advisory|notify|create|drop|copy|replication|logical|backup|wal_replay|log_|import)\w*"
    r"|load_file|load_extension|get_lock|sys_(exec|eval)|open(rowset|query|datasource)|xp_\w+|sp_\w+"
    r"|system\$\w+|utl_\w+|dbms_(?!lob|random)\w+|read_(text|blob)|writefile|readfile",
    re.IGNORECASE,
)
"""Functions whose effect a rollback would not undo, that read the server's files, or that run SQL from a string."""
_MYSQL_TRAPS = re.compile(r"/\*M?!|\b(outfile|dumpfile)\b", re.IGNORECASE)
_QUOTIENTS = (exp.Div, exp.Avg, exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop)
_INEXACT = (*_QUOTIENTS, exp.Sqrt, exp.Ln, exp.Log, exp.Exp, exp.Pow)


@dataclass(frozen=True)
class Admitted:
    sql: str
    """As it was written, less a final semicolon."""
    tree: exp.Expr
    placeholders: tuple[tuple[int, int, str], ...]
    """Where each `:name` starts and ends."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for _, _, name in self.placeholders))

    @property
    def has_quotients(self) -> bool:
        return self.tree.find(*_INEXACT) is not None

    def bound(self, values: Mapping[str, Bound], style: str) -> tuple[str, Parameters]:
        """For a driver with that parameter style. No value is ever part of the text."""
        if missing := [f":{name}" for name in self.names if name not in values]:
            raise InputError(
                f"The query needs a value for {', '.join(missing)}. Only a chain's inputs give one."
            )
        if not self.placeholders:
            return self.sql, None
        parts, done = [], 0
        for number, (start, end, name) in enumerate((*self.placeholders, (len(self.sql), 0, "")), 1):
            marks = {"pyformat": f"%(p{number})s", "format": "%s", "qmark": "?", "named": f":p{number}"}
            text = self.sql[done:start]
            parts += [
                text.replace("%", "%%") if "format" in style else text,
                marks.get(style, f":{number}") * bool(name),
            ]
            done = end
        given = [values[name] for _, _, name in self.placeholders]
        named = {f"p{number}": value for number, value in enumerate(given, 1)}
        return "".join(parts), named if style in ("pyformat", "named") else given


def admitted(sql: str, engine: Engine) -> Admitted:
    """Raises `InputError` with the reason."""
    if len(sql) > MOST_CHARACTERS or "\0" in sql:
        raise InputError(f"A query has at most {MOST_CHARACTERS:,} characters, and no NUL.")
    if engine.grammar == "mysql" and _MYSQL_TRAPS.search(sql):
        raise InputError(f"It has OUTFILE, or a comment that MySQL would run. {_ONLY_READS}")
    try:
        tokens = sqlglot.tokenize(sql, engine.grammar)
        while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
            sql, tokens = sql[: tokens[-1].start], tokens[:-1]
        if not tokens:
            raise InputError("The query is empty.")
        if any(one.token_type == TokenType.SEMICOLON for one in tokens):
            raise InputError(f"That is more than one statement. {_ONLY_READS}")
        if tokens[0].text.lower() not in ("select", "with", "(", "values", "from"):
            raise InputError(f"{tokens[0].text.upper()[:20]} is not run. {_ONLY_READS}")
        tree = sqlglot.parse_one(sql, engine.grammar)
    except ParseError as error:
        fault = error.errors[0] if error.errors else {}
        where = f" at line {fault['line']}, near “{fault['highlight']}”" if fault else ""
        raise InputError(f"The query could not be read as {engine.title}'s SQL{where}.") from None
    except (SqlglotError, RecursionError):
        raise InputError("The query could not be read. A quote or a comment may be left open.") from None
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(*_WRITING):
        raise InputError(f"That would write or lock something. {_ONLY_READS}")
    _require_harmless(sql, tokens, engine)
    names = {str(one.this) for one in tree.find_all(exp.Placeholder) if one.this}
    return Admitted(sql.rstrip(), tree, tuple(_placeholders(tokens, names)))


def _require_harmless(sql: str, tokens: list[Token], engine: Engine) -> None:
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        calls = after is not None and after.token_type == TokenType.L_PAREN
        package = after is not None and after.token_type == TokenType.DOT and engine.grammar == "oracle"
        if (calls or package) and _BEYOND_A_TRANSACTION.fullmatch(token.text):
            raise InputError(f"The function {token.text} is not run, as it can act outside the query.")
        if (
            token.token_type == TokenType.IDENTIFIER
            and sql[max(token.start - 2, 0) : token.start].lower() == "u&"
        ):
            raise InputError("A name with Unicode escapes is not run. Write its letters.")
        # SQL Server needs no semicolon between statements, and has no read-only transaction behind this.
        bare = sql[token.start : token.end + 1].lower()
        if engine.grammar == "tsql" and bare in _WRITING_WORDS:
            raise InputError(f"{bare.upper()} is not run. If it is a name, put it in brackets. {_ONLY_READS}")


def _placeholders(tokens: list[Token], names: set[str]) -> Iterator[tuple[int, int, str]]:
    for colon, name in zip(tokens, tokens[1:], strict=False):  # noqa: RUF007
        if colon.token_type == TokenType.COLON and name.start == colon.end + 1 and name.text in names:
            yield colon.start, name.end + 1, name.text
