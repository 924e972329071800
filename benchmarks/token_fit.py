"""Fit the table in `passdown/briefs/tokens.py` to real tokenizers, and print it. Needs `tiktoken` and `numpy`.

python -m benchmarks.token_fit

It learns from this environment's packages, a Linux system's licences and translated messages, and generated data.
"""

import base64
import gettext
import json
import random
import re
import string
import sysconfig
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import tiktoken

from benchmarks.tokens import ENCODINGS
from passdown.text.tokens import KINDS, pairs_in

LEAN = 1.07
"""The estimate aims this far above the larger of the real counts."""
LANGUAGES = "de fr es nl pl fi tr it pt sv vi ru el ja zh_CN ko".split()
WEIGHTS = {"English": 4, "licences": 3, "Python": 4, "readmes": 4, "records": 4, "rows": 2, "quoted": 2, "de": 2}
# Text that the samples lack must not be free: runs of marks, and Chinese prose, which has rarer words than a menu.
LEAST, LEAST_FOR = 0.04, {("mark", "mark"): 0.2, ("joint", "joint"): 0.1, ("wide", "wide"): 1.2}
chance = random.Random(2)


def excerpts(folder: str, pattern: str, count: int = 250, chars: int = 900) -> list[str]:
    paths = sorted(path for path in Path(folder).glob(pattern) if path.stat().st_size > 4 * chars)
    texts = (path.read_text(errors="ignore") for path in chance.choices(paths, k=count))
    return [text[(start := chance.randrange(len(text) - chars)) : start + chars] for text in texts]


def messages(language: str, *, originals: bool = False) -> list[str]:
    found = []
    for path in sorted(Path("/usr/share/locale", language, "LC_MESSAGES").glob("*.mo")):
        with suppress(OSError, ValueError, IndexError), path.open("rb") as file:
            catalog = gettext.GNUTranslations(file)._catalog
            found += [text for text in (catalog if originals else catalog.values()) if isinstance(text, str)]
    short = [text for text in found if 25 < len(text) <= 60 and not re.search("%|  |--", text)]
    return [" ".join(chance.sample(short, 16)) for _ in range(150)]


def value(words: list[str], depth: int) -> object:
    number = chance.randrange
    scalars = (
        round(chance.random() * 10 ** number(1, 4), 2),
        number(10 ** number(1, 11)),
        f"20{number(10, 30)}-0{number(1, 9)}-{number(10, 28)}{chance.choice(['', f'T10:{number(10, 60)}:00'])}",
        chance.choice([True, False, None]),
        f"{code(string.ascii_uppercase, number(1, 4))}{chance.choice(['', '-'])}{number(10**6)}",
        *(" ".join(chance.choices(words, k=count)) for count in (1, 1, 2)),
    )
    if depth and chance.random() < 0.15:
        return chance.choice([record(words, depth - 1), [record(words, depth - 1), record(words, depth - 1)]])
    return chance.choice(scalars)


def record(words: list[str], depth: int) -> dict[str, object]:
    return {"_".join(chance.choices(words, k=chance.randint(1, 2))): value(words, depth) for _ in range(6)}


def code(alphabet: str, length: int) -> str:
    return "".join(chance.choices(alphabet, k=length))


def generated(words: list[str], readme: str) -> Iterator[tuple[str, str]]:
    style = chance.choice([{}, {"indent": 2}, {"separators": (",", ":")}])
    yield "records", json.dumps([record(words, 2), record(words, 2)], **style)[:1200]
    yield "rows", "\n".join("    " + " | ".join(str(value(words, 0)) for _ in range(6)) for _ in range(10))
    forms = ("  > {}", "  > {}", f"- [c{chance.randrange(200)}] {{}} → ok …")
    yield "quoted", "\n".join(chance.choice(forms).format(line) for line in readme.split("\n"))
    yield "UUIDs", json.dumps([str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(20)])
    yield "base64", base64.b64encode(chance.randbytes(600)).decode()
    yield "codes", json.dumps([code(string.ascii_uppercase + string.digits, 7) for _ in range(30)], **style)
    yield "ids", " ".join(code(string.ascii_lowercase + string.digits, 12) for _ in range(30))
    faces = "".join(map(chr, range(0x1F600, 0x1F640)))
    yield "emoji", " ".join(f"{word} {code(faces, chance.randint(1, 3))}" for word in chance.choices(words, k=40))


def samples() -> dict[str, list[str]]:
    packages = sysconfig.get_path("purelib")
    found = {language: messages(language) for language in LANGUAGES} | {
        "English": messages("de", originals=True),
        "licences": [" ".join(text.split()) for text in excerpts("/usr/share/common-licenses", "*")],
        "Python": excerpts(packages, "**/*.py"),
        "JavaScript": excerpts(packages, "**/*.js"),
        "JSON": excerpts(packages, "**/*.json"),
        "readmes": excerpts(packages, "*/METADATA"),
        "paths": excerpts(packages, "*/RECORD"),
    }
    words = re.findall("[a-z]{3,10}", " ".join(found["English"]))
    for readme in found["readmes"]:
        for name, text in generated(words, readme):
            found.setdefault(name, []).append(text)
    return found


def fit() -> np.ndarray:
    """Least squares on the relative error, one cost at a time so that each keeps within its bounds."""
    encodings = [tiktoken.get_encoding(name) for name in ENCODINGS]
    # A pair that the samples seldom have stays near one token.
    square, target = 3e-4 * np.eye(256), np.full(256, 3e-4)
    for name, texts in samples().items():
        real = np.array([max(len(each.encode_ordinary(text)) for each in encodings) for text in texts])
        counts = np.array([np.bincount(list(pairs_in(text)), minlength=256) for text in texts]) / real[:, None]
        square += WEIGHTS.get(name, 1) * counts.T @ counts / len(texts)
        target += WEIGHTS.get(name, 1) * LEAN * counts.mean(axis=0)
    least = [LEAST_FOR.get((before, after), LEAST) for before in KINDS for after in KINDS]
    costs = np.ones(256)
    for _ in range(1000):
        for pair in range(256):
            best = costs[pair] + (target[pair] - square[pair] @ costs) / square[pair, pair]
            costs[pair] = min(2.55, max(least[pair], best))
    return costs


if __name__ == "__main__":
    for kind, row in zip(KINDS, fit().reshape(16, 16), strict=True):
        print(f"{kind:6}", *(f"{round(100 * cost):3}" for cost in row))
