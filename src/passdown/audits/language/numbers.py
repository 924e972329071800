"""Amounts, dates and times, read so that two spellings of one value are equal."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_NUMBER_WORDS |= {"once": 1, "twice": 2, "thrice": 3}
_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 1e3,
    "grand": 1e3,
    "k": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "bn": 1e9,
}
_CURRENCIES = {"$": "usd", "€": "eur", "£": "gbp", "¥": "yen", "₹": "inr"}
_OTHER_CURRENCIES = "aed aud brl cad chf cny czk dkk hkd krw mxn nok nzd pln sek sgd zar".split()
# dimension: {spellings: size in the dimension's base unit}
_UNIT_TABLE: dict[str, dict[str, float]] = {
    "usd": {"usd dollar dollars bucks $": 1, "cent cents": 0.01},
    "eur": {"eur euro euros €": 1},
    "gbp": {"gbp pound pounds quid": 1},
    "yen": {"jpy yen": 1},
    "inr": {"inr rupee rupees": 1},
    **{code: {code: 1} for code in _OTHER_CURRENCIES},
    "chf": {"chf franc francs": 1},
    "percent": {"% percent pct": 1},
    "seconds": {
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "day days": 86400,
        "week weeks": 7 * 86400,
        "fortnight": 14 * 86400,
    },
    "months": {"month months": 1, "year years yr yrs": 12},
    "bytes": {"byte bytes": 1, "kb kib kilobyte kilobytes": 1e3, "mb mib megabyte megabytes": 1e6}
    | {"gb gib gigabyte gigabytes": 1e9, "tb tib terabyte terabytes": 1e12},
    "grams": {"mcg µg microgram micrograms": 1e-6, "mg milligram milligrams": 1e-3, "g gram grams": 1}
    | {"kg kilo kilos kilogram kilograms": 1e3, "tonne tonnes": 1e6, "lb lbs": 453.6},
    "metres": {"µm μm micron microns": 1e-6, "nm": 1e-9, "inch inches": 0.0254}
    | {"mm millimetres millimeters": 1e-3, "cm centimetres centimeters": 0.01, "m metre metres meter meters": 1}
    | {"km kilometre kilometres kilometer kilometers": 1e3, "mile miles": 1609.3, "ft foot feet": 0.3048},
    "litres": {
        "µl μl": 1e-6,
        "gallon gallons": 3.785,
        "ml millilitres milliliters": 1e-3,
        "litre litres liter liters": 1,
    },
    "watts": {"kw": 1e3, "mw": 1e6},
    "volts": {"volt volts": 1, "kv": 1e3},
    "celsius": {"°c celsius": 1},
    "fahrenheit": {"°f fahrenheit": 1},
}
_UNITS = {
    spelling: (dimension, size)
    for dimension, sizes in _UNIT_TABLE.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}
_DOLLARS = frozenset("usd aud cad hkd mxn nzd sgd".split())
MONEY = frozenset((*_CURRENCIES.values(), *_OTHER_CURRENCIES))
_MONTHS = "january february march april may june july august september october november december".split()


def _any_of(words: list[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_COUNTING = _any_of([*_SMALL, *_TENS])
_SCALE = "hundred|thousand|million|billion|dozen|grand"
_AMOUNT = re.compile(
    rf"(?<![\w.])(?:(?P<sign>[$€£¥₹]|usd|eur|gbp|{'|'.join(_OTHER_CURRENCIES)}) ?)?(?:"
    r"(?P<digits>\d{1,3}(?:(?:,\d{3}){1,5}|(?:['’ \u00a0\u202f]\d{3}(?!\d)){1,5})(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,9})?)"
    rf"(?: ?(?P<scale>{_SCALE}|k|bn)\b|(?(sign)(?P<million>m)\b|(?!)))?"
    rf"|(?P<words>(?:{_COUNTING}|an? (?:{_SCALE}))(?:(?:[ -]|(?<=hundred) and )(?:{_COUNTING}|{_SCALE})){{0,8}}"
    r"|twice)\b"
    r"|(?P<article>half an?(?= (?:kilo|litre|liter|mile|inch|tonne|gallon))"
    r"|(?:half )?an?(?= (?:minute|hour|day|week|fortnight|month|year)\b)))"
    rf"(?:st|nd|rd|th)?(?:[ -]?(?:business |working |calendar |us |swiss |degrees )?(?P<unit>{_any_of(list(_UNITS))}"
    r"|per cent))?(?P<and_half>[ -]and[ -]a[ -]half)?(?![^\W_])"
    r"(?:(?: (?:per|an?|each|every) |/)(?P<period>second|minute|hour|day|night|week|month|quarter|year|person|head)\b"
    r"| (?P<adverb>hourly|daily|nightly|weekly|monthly|yearly)\b)?",
    re.IGNORECASE,
)
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS) + "|sept"
_DATE = re.compile(
    r"(?<![\w-])(?P<year>\d{4})[-/](?P<number>[01]\d)[-/](?P<day>[0-3]\d)(?![\d-])"
    rf"|\b(?P<name>{_MONTH})\.? (?:the )?(?P<day_after>[0-3]?\d)(?:st|nd|rd"
    rf"|th)?\b(?!:\d|%)(?:,? (?P<year_after>\d{{4}})\b)?"
    r"|\b(?P<day_before>[0-3]?\d)(?:st|nd|rd"
    rf"|th)? (?:of )?(?P<name_after>{_MONTH})\b(?! (?:not|be|have)\b)(?:,? (?P<year_last>\d{{4}})\b)?",
    re.IGNORECASE,
)
_DAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(_DAYS)})days?\b|\b(?-i:(Mon|Tue|Wed|Thu|Fri|Sat))(?:s|rs?)?\b", re.IGNORECASE)
_TIME = re.compile(
    r"(?<![\w:.])(?P<hour>[012]?\d)(?:(?:[:.](?P<minute>[0-5]\d)(?::\d\d)?)? ?(?P<half>[ap])\.?m\b"
    r"|:(?P<minute24>[0-5]\d)(?::\d\d)?\b)"
    r"|\b(?P<named>noon|midday|midnight)\b",
    re.IGNORECASE,
)
# Ignoring case, a pattern takes these for s, i and k, and no table of words has them. Any other letter will do.
_FALSE_FRIENDS = dict.fromkeys((0x17F, 0x130, 0x131, 0x212A), "ß")


class Quantity(NamedTuple):
    """An amount, a date or a time of day, and where it stands in its sentence."""

    text: str
    start: int
    number: float
    """As written, before any unit is applied."""
    dimension: str = ""
    size: float = 1
    period: str = ""
    """What it is counted per, or a date's year."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def equals(self, other: "Quantity") -> bool:
        if self.period and other.period and self.period != other.period:
            return False
        if self.dimension == other.dimension:
            return math.isclose(self.number * self.size, other.number * other.size, rel_tol=1e-9)
        if {self.dimension, other.dimension} == {"seconds", "months"}:
            days, months = (self, other) if self.dimension == "seconds" else (other, self)
            return math.isclose(days.number * days.size / 86400, months.number * months.size * 30, rel_tol=0.02)
        if "$" in self.text + other.text and {self.dimension, other.dimension} <= _DOLLARS:
            return self.number == other.number
        if {self.dimension, other.dimension} == {"time", ""}:
            clock, bare = (self, other) if self.dimension else (other, self)
            return clock.number % 720 == bare.number * 60 % 720
        return not (self.dimension and other.dimension) and self.number == other.number


def quantities(text: str) -> list[Quantity]:
    text = text if text.isascii() else text.translate(_FALSE_FRIENDS)
    found = [*_dates(text), *_weekdays(text)]
    found += _times(blank_out(text, found))
    found += _amounts(blank_out(text, found))
    return sorted(found, key=lambda quantity: quantity.start)


def is_quantity(token: str) -> bool:
    return any(pattern.fullmatch(token) for pattern in (_AMOUNT, _DATE, _TIME))


def blank_out(text: str, spans: list[Quantity]) -> str:
    letters = list(text)
    for span in spans:
        letters[span.start : span.end] = "\0" * len(span.text)
    return "".join(letters)


def _dates(text: str) -> Iterator[Quantity]:
    for found in _DATE.finditer(text):
        name = (found["name"] or found["name_after"] or "").lower()
        month = int(found["number"] or [month[:3] for month in _MONTHS].index(name[:3]) + 1)
        day = int(found["day"] or found["day_after"] or found["day_before"])
        year = found["year"] or found["year_after"] or found["year_last"] or ""
        yield Quantity(found[0], found.start(), month + day / 100, "date", period=year)


def _weekdays(text: str) -> Iterator[Quantity]:
    for found in _WEEKDAY.finditer(text):
        yield Quantity(
            found[0], found.start(), [day[:3] for day in _DAYS].index(found[0][:3].lower()) + 0.001, "weekday"
        )


def _times(text: str) -> Iterator[Quantity]:
    for found in _TIME.finditer(text):
        if found["named"]:
            hour = 0 if found["named"].lower() == "midnight" else 12
        else:
            hour = int(found["hour"])
            hour = hour % 12 + 12 * (found["half"].lower() == "p") if found["half"] else hour
        yield Quantity(found[0], found.start(), hour * 60 + int(found["minute"] or found["minute24"] or 0), "time")


def _amounts(text: str) -> Iterator[Quantity]:
    for found in _AMOUNT.finditer(text):
        part = {name: (value or "").lower() for name, value in found.groupdict().items()}
        if part["digits"]:
            number = float(re.sub(r"[^\d.]", "", part["digits"])) * (
                1e6 if part["million"] else _SCALES.get(part["scale"], 1)
            )
        elif part["article"]:
            number = 0.5 if part["article"].startswith("half") else 1
        else:
            number = _spelt_number(part["words"])
        number += 0.5 * bool(part["and_half"])
        dimension, size = _UNITS.get(part["unit"].replace(" ", ""), ("", 1))
        if part["sign"]:
            dimension, size = _CURRENCIES.get(part["sign"], part["sign"]), 1
        period = part["period"] or part["adverb"].replace("daily", "day").removesuffix("ly")
        yield Quantity(found[0], found.start(), number, dimension, size, period.replace("head", "person"))


def _spelt_number(words: str) -> float:
    total = group = 0.0
    for word in re.split("[ -]", words):
        if word in _NUMBER_WORDS:
            group += _NUMBER_WORDS[word]
        elif word in ("hundred", "dozen"):
            group = (group or 1) * _SCALES[word]
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
    return total + group
