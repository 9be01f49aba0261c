"""Cells that calamine gives as empty, with no sign that they held an error or a formula."""

import re
import zipfile
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from .choices import Unreadable

MAX_CELLS = 100_000_000
ENCRYPTED = "is encrypted. Open it with its password and save a copy without one."

_XLS_SHEET = b"\x09\x08\x10\x00\x00\x06\x10\x00"
_XLS_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
# A BOOLERR record that holds an error, or a FORMULA record whose result is one.
_XLS_ERROR = re.compile(rb"\x05\x02\x08\x00.{6}(.)\x01|\x06\x00.{8}\x02\x00(.)\x00{3}\xff\xff", re.DOTALL)
_XLSB_START = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")
_XLSB_SHEET = 156
_XLSB_ERRORS = {3: 8, 14: 4, 11: 8}
"""Where the code is in an error cell, in its short form, and in a formula whose result is an error."""


@dataclass(frozen=True)
class Gaps:
    errors: list[str]
    formulas: int = 0
    """With no saved result."""


def find_gaps(path: Path) -> list[Gaps]:
    """One for each sheet, in order. Refuses what calamine would crash on or misreport."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return [_xls_gaps(sheet) for sheet in file.read().split(_XLS_SHEET)[1:]]
    with zipfile.ZipFile(path) as archive:
        parts = set(archive.namelist())
        if "content.xml" in parts:
            if "META-INF/manifest.xml" in parts and b"encryption-data" in archive.read(
                "META-INF/manifest.xml"
            ):
                raise Unreadable(ENCRYPTED)
            return [_ods_gaps(sheet) for sheet in archive.read("content.xml").split(b"<table:table ")[1:]]
        if "xl/workbook.xml" in parts:
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            links = [next((value for key, value in one.items() if key.endswith("}id")), "") for one in sheets]
            return [_xlsx_gaps(sheet) for sheet in _linked(archive, "workbook.xml", links)]
        links = [
            body[12 : 12 + 2 * int.from_bytes(body[8:12], "little")].decode("utf-16-le", "replace")
            for _, body in _xlsb_records(archive.read("xl/workbook.bin"), {_XLSB_SHEET})
        ]
        return [_xlsb_gaps(sheet) for sheet in _linked(archive, "workbook.bin", links)]


def _linked(archive: zipfile.ZipFile, book: str, links: list[str]) -> Iterator[bytes]:
    """The part that each of the workbook's links leads to, or nothing if it is missing."""
    relations = ElementTree.fromstring(archive.read(f"xl/_rels/{book}.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    parts = set(archive.namelist())
    for target in (targets.get(link, "") for link in links):
        part = target[1:] if target.startswith("/") else f"xl/{target}"
        yield archive.read(part) if part in parts else b""


def _xlsb_records(content: bytes, kinds: Container[int]) -> Iterator[tuple[int, bytes]]:
    """A record is its kind, its length and its body. The first two take seven bits to a byte, lowest first."""
    at = 0
    while start := _XLSB_START.match(content, at):
        kind, length = (sum((byte & 127) << 7 * n for n, byte in enumerate(part)) for part in start.groups())
        at = start.end() + length
        if kind in kinds:
            yield kind, content[start.end() : at]


def _xlsb_gaps(records: bytes) -> Gaps:
    found = _xlsb_records(records, _XLSB_ERRORS)
    codes = (code for kind, body in found for code in body[_XLSB_ERRORS[kind] :][:1])
    return Gaps([_XLS_ERRORS[code] for code in codes if code in _XLS_ERRORS])


def _xls_gaps(records: bytes) -> Gaps:
    codes = (ord(plain or formula) for plain, formula in _XLS_ERROR.findall(records))
    return Gaps([_XLS_ERRORS[code] for code in codes if code in _XLS_ERRORS])


def _ods_gaps(xml: bytes) -> Gaps:
    errors = re.findall(rb'calcext:value-type="error"[^>]*>\s*<text:p>([^<]*)', xml)
    return Gaps([error.decode(errors="replace") for error in errors])


def _xlsx_gaps(xml: bytes) -> Gaps:
    # calamine makes room for every cell up to the farthest one, and aborts the process if it cannot.
    if far := set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml)):
        letters = max(far, key=lambda name: (len(name), name))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        height = max(map(int, re.findall(rb'<c r="[A-Z]+(\d{4,9})"[^>/]*>', xml)), default=0)
        if width * height > MAX_CELLS:
            raise Unreadable(f"has a sheet that spans more than the limit of {MAX_CELLS:,} cells.")
    errors = re.findall(rb' t="e"[^>]*>(?:<f[^>]*>[^<]*(?:</f>)?)?<v>([^<]*)', xml)
    # A formula of type "str" with an empty value has worked out to the empty text.
    unsaved = (
        re.findall(rb"<c ([^>]*)><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>", xml) if b"</f>" in xml else []
    )
    return Gaps(
        [error.decode(errors="replace") for error in errors], sum(b't="str"' not in cell for cell in unsaved)
    )
