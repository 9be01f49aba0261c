"""Text for an output whose own text is only a name or an address, from its Markdown, HTML, LaTeX or JSON."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..wording import counted

HTML_CHARACTERS = 3_000_000
TABLES_CHARACTERS = 40_000
MOST_ROWS = 61
MOST_COLUMNS = 200
SPANNED_CHARACTERS = 200
_ADDRESS = re.compile(r"<[\w.<>]+ (?:object|(?:object )?at 0x[0-9a-fA-F]+)>|")
_BLOCKS = ("p", "div", "br", "li", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "dt", "dd", "summary")


def readable_text(data: Mapping[str, Any]) -> str:
    text = str(data.get("text/plain", ""))
    if not _ADDRESS.fullmatch(text):
        return text
    if isinstance(markdown := data.get("text/markdown"), str):
        return markdown
    if isinstance(html := data.get("text/html"), str):
        cut = "\n[The rest of this HTML was left out.]" * (len(html) > HTML_CHARACTERS)
        return (_html_text(html[:HTML_CHARACTERS]) or "[HTML with no text in it]") + cut
    if isinstance(latex := data.get("text/latex"), str):
        return latex
    return json.dumps(data["application/json"], ensure_ascii=False) if "application/json" in data else text


def _html_text(html: str) -> str:
    import lxml.etree
    import lxml.html

    try:
        parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True)
        page: Any = lxml.html.document_fromstring(html.encode(errors="replace"), parser)
    except lxml.etree.LxmlError:
        return ""
    lxml.etree.strip_elements(page, "script", "style", "head", with_tail=False)
    for block in page.iter(*_BLOCKS):
        block.text, block.tail = f"\n{block.text or ''}", f"\n{block.tail or ''}"
    room = TABLES_CHARACTERS  # Spans let a little HTML stand for any amount of text.
    for table in page.xpath("//table[not(ancestor::table)]"):
        text = "\n".join(_table(table)) if room > 0 else "[A table was left out.]"
        room -= len(text)
        table.clear(keep_tail=True)
        table.text = f"\n{text}\n"
    return "\n".join(filter(None, (line.strip() for line in page.text_content().splitlines())))


def _table(table: Any) -> Iterator[str]:
    yield from map(_words, table.findall("caption"))
    rows = table.xpath("tr | */tr")
    for cells in _grid(rows[:MOST_ROWS]):
        yield "|" + "|".join(cells[:MOST_COLUMNS]) + "|[more columns left out]" * (len(cells) > MOST_COLUMNS)
    if len(rows) > MOST_ROWS:
        yield f"[... {counted(len(rows) - MOST_ROWS, 'more row')} left out ...]"


def _grid(rows: list[Any]) -> Iterator[list[str]]:
    """A cell that spans rows or columns is repeated in each, so that no value slips under another heading."""
    above: dict[int, tuple[str, int]] = {}
    for row in rows:
        placed = {at: text for at, (text, _) in above.items()}
        above = {at: (text, left - 1) for at, (text, left) in above.items() if left > 1}
        at = 0
        for cell in row.iterchildren("th", "td"):
            text, height = _words(cell), _span(cell, "rowspan")
            for _ in range(min(_span(cell, "colspan"), MOST_COLUMNS + 1 - len(placed))):
                while at in placed:
                    at += 1
                placed[at], text = text, text[:SPANNED_CHARACTERS]
                if height > 1:
                    above[at] = (text, height - 1)
        yield [placed.get(at, "") for at in range(max(placed, default=-1) + 1)]


def _span(cell: Any, name: str) -> int:
    given = cell.get(name, "")
    return max(int(given), 1) if re.fullmatch(r"[0-9]{1,6}", given) else 1


def _words(element: Any) -> str:
    return " ".join(element.text_content().split()).replace("|", "¦")
