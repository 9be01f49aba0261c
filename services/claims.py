"""Finds the figures that a text states, and the range of values that each could have been rounded from."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

SMALL = 12
"""A bare whole number up to this is usually counted by eye ("3 regions"), and matches any table by chance."""

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_NOT_FIGURES = re.compile(
    "|".join(
        [
            r"(?s:```.*?(?:```|\Z))|`[^`\n]+`|https?://\S+|\]\([^)]*\)",
            r"^[ \t>#*]*\d+[.)]\s",
            r"\b\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]\d\d:[\d:.]+)?|\b\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|\b(?:19|20)\d\d[-/–]\d\d\b",
            r"\b\d\d?:\d\d(?::\d\d)?|\b\d\d?\s?[ap]\.?m\b",
            rf"\b{_MONTH} \d\d?(?:\s?(?:[-–]|and|to)\s?\d\d?)?\b(?![.,]\d|%)",
            rf"(?<![\d.,])\d\d?(?:\s?(?:[-–]|and|to)\s?\d\d?)? {_MONTH}",
            r"\b\d+(?:st|nd|rd|th|s)\b|\b\d+\.\d+\.\d+\b(?<!\.\d{3})|#\d+",
            r"(?i:\b(?:top|bottom|first|last|next|step|figure|table|cell|row|week|version|python|pandas) \d+\b(?![.,]\d|%))",
            r"(?i:\b(?:room|store|route|line|gate|zone|site|number|no\.|id) \d+\b(?![.,]\d|%))",
            r"(?i:\b9[059]\s?% (?:confidence|CI|credible|prediction|interval))",
            r"(?i:\b(?:10|5|1)\s?% (?:significance )?level)",
            r"(?i:\b(?:p|alpha|α|p-values?)\s?(?:[<>≤≥]|is (?:below|above)|below|above)\s?0?\.(?:05|01|0+1|10?)\b)",
            r"(?i:\b0?\.05 (?:level|threshold|cut-?off))|(?i:(?:\bper|\bout of|/)\s?10[0,]*\b(?![.,]?\d))|\b24/7\b",
        ]
    ),
    re.MULTILINE,
)
_SCALES = {
    **dict.fromkeys(("k", "K", "KB", "thousand"), 1e3),
    **dict.fromkeys(("m", "M", "MB", "mn", "million", "Mio"), 1e6),
    **dict.fromkeys(("B", "GB", "bn", "billion", "Mrd"), 1e9),
    **dict.fromkeys(("T", "tn", "trillion"), 1e12),
}
NUMERAL = r"\d{1,3}(?:[ \u00a0\u202f\u2009']\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+"
_FIGURE = re.compile(
    rf"(?<![\w.])(?<![A-Za-z]-)(?P<currency>[$€£¥₹] ?)?(?P<digits>{NUMERAL})"
    r"(?P<exponent>[eE][-+−]?\d+|\s?[×x]\s?10(?:\^[-−]?\d+|⁻?[⁰¹²³⁴-⁹]+))?"
    r"(?:(?P<percent>\s?%|\s(?:percentage points?|per ?cent|pp|points?|pts)\b)"
    r"|\s?(?P<scale>thousand|million|billion|trillion|bn|mn|tn|Mio|Mrd|[KMG]B)\b|(?P<letter>[kKmMBT])\b"
    r"|(?!_|[A-Za-z]*\d|-[a-z]+\b))"
)
_RANGE_END = re.compile(rf"\s?(?:[-–]|to|and)\s?[$€£¥₹]?(?:{NUMERAL})")
_ABOUT = re.compile(
    r"(?:about|around|roughly|approx\w*\.?|some|close to|nearly|almost|[~≈])\W{0,3}$", re.IGNORECASE
)
_ABOVE = re.compile(r"(?:over|above|more than|at least|exceed\w*|>)\W{0,3}$", re.IGNORECASE)
_BELOW = re.compile(r"(?:under|below|less than|fewer than|at most|up to|within|<)\W{0,3}$", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    text: str
    start: int
    ranges: tuple[tuple[float, float], ...]
    """Any output within one of these supports it. Signs are ignored: "fell 3%" states -0.03."""
    written: tuple[float, ...]
    """What the digits say, with no rounding or unit."""
    factors: tuple[float, ...] = ()
    """For each range, what turns a value in it into whole units, or into points of a percentage."""
    unit: str = ""
    """`%`, `points`, a currency's sign, or nothing."""

    @property
    def is_percent(self) -> bool:
        return self.unit in ("%", "points")

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The ranges that are in whole units, or in points of a percentage."""
        return [span for span, factor in zip(self.ranges, self.factors, strict=True) if factor == 1]


def readings(digits: str) -> list[tuple[float, int]]:
    """Each value that the digits can mean, with its number of decimals: `1,234` is 1234 or 1.234."""
    digits = re.sub(r"[^\d.,]", "", digits)
    found = []
    for point, mark in (".,", ",."):
        grouped = rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}"
        if parts := re.fullmatch(rf"({grouped}|\d*)(?:\{point}(\d+))?", digits):
            found.append((float(f"0{parts[1].replace(mark, '')}.{parts[2] or 0}"), len(parts[2] or "")))
    return list(dict.fromkeys(found))


def claims_in(text: str) -> Iterator[Claim]:
    masked = _NOT_FIGURES.sub(lambda found: "\0" * len(found[0]), text)
    for figure in _FIGURE.finditer(masked):
        unit = figure
        # In "10-15%" and "2 to 3 million", the first number takes the second one's unit.
        if not _has_unit(figure) and (rest := _RANGE_END.match(masked, figure.end())):
            second = _FIGURE.search(masked, figure.end())
            unit = second if second and second.start() < rest.end() else figure
        digits = figure["digits"]
        bare = digits.isdigit() and not (_has_unit(unit) or figure["currency"] or figure["exponent"])
        if bare and (len(digits) > 30 or int(digits) <= SMALL or 1900 <= int(digits) <= 2100):
            continue
        if found := list(_ranges(figure, unit, masked[max(figure.start() - 20, 0) : figure.start()])):
            ranges, factors = zip(*found, strict=True)
            written = tuple(value for value, _ in readings(digits))
            yield Claim(figure[0], figure.start(), ranges, written, factors, _unit(figure, unit))


def _unit(figure: re.Match[str], unit: re.Match[str]) -> str:
    if percent := unit["percent"]:
        return "%" if percent.endswith(("%", "cent")) else "points"
    return (figure["currency"] or "").strip()


def _has_unit(figure: re.Match[str]) -> bool:
    return bool(figure["percent"] or figure["scale"] or figure["letter"])


def _ranges(
    figure: re.Match[str], unit: re.Match[str], before: str
) -> Iterator[tuple[tuple[float, float], float]]:
    scale = _SCALES.get(unit["scale"] or unit["letter"] or "")
    # A column may already be in percent or in millions, so the digits as written count too.
    factors = [1, 0.01] if unit["percent"] else [1, scale] if scale else [1]
    exponent = unicodedata.normalize(
        "NFKC", re.sub(r"^[eE]|^\s?[×x]\s?10\^?", "", figure["exponent"] or "0", count=1)
    )
    power = float("1e" + (exponent or "0").replace("−", "-"))
    about, above, below = (bool(hedge.search(before)) for hedge in (_ABOUT, _ABOVE, _BELOW))
    for value, decimals in readings(figure["digits"]):
        step = 10.0**-decimals
        if not decimals and 0 < value < 1e18:
            significant = str(int(value)).rstrip("0")
            # Trailing zeros are taken as rounding when the text hedges, or when two other digits lead them.
            if about or above or below or (len(significant) >= 2 and value >= 1000):
                step = max(min(10.0 ** (len(str(int(value))) - len(significant)), value / 5), 1)
        low, high = value - step * (1 if below else 0.5), value + step * (1 if above else 0.5)
        for factor in factors:
            span = low * factor * power * (1 - 1e-9), high * factor * power * (1 + 1e-9)
            yield span, (scale or 1) / factor
