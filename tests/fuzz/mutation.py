"""Changing a file at random: its bytes, its text, or the values in its JSON."""

import ast
import json
import re
from functools import cache
from pathlib import Path

import passdown

ODD_TEXTS = [
    *("", " ", "\n", "\r", "\t", "\0", "\ud83d", "\ufeff", "\u00a0", "\u2028", "\x85", "\x1b[2J", "İ", "ß", "²", "٣"),
    *(
        "😀",
        "中文。",
        "“",
        "’",
        '"',
        "'",
        "\\",
        "`",
        "```",
        "*",
        "#",
        "|",
        ":",
        "- ",
        "[",
        "]",
        "{",
        "}",
        "<",
        "=",
        "$",
    ),
    *("../x", "/", "x" * 300, "9" * 400, "9" * 5000, "1e999", "-1", "nan", "0001-01-01", "9999-12-31T23:59:59-23:59"),
    *("Never refund more than $200. ", "It is probably A-1001. ", "That didn't work. ", "password=hunter2x ", "user"),
]
ODD_VALUES = [
    *(None, True, False, 0, -1, 0.5, 2**63, 10**400, 1e300, -1e300, float("inf")),
    *([], [[]], [None], [{}], [""], {}, {"": {}}, json.loads("[" * 190 + "]" * 190), json.loads("[" * 400 + "]" * 400)),
]


@cache
def words(*folders):
    """The strings in the code under test, which are what its branches look for."""
    places = [Path(passdown.__file__).parent / folder for folder in folders]
    trees = (ast.parse(path.read_text("utf-8")) for place in places for path in place.rglob("*.py"))
    found = (node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return sorted({each for each in found if isinstance(each, str) and 0 < len(each) < 70})


class Mutator:
    def __init__(self, chance, vocabulary, samples):
        self.chance, self.vocabulary, self.samples = chance, vocabulary, samples

    def file(self, content):
        chance = self.chance
        if chance.random() < 0.05:
            cut = chance.randint(0, len(content))
            return content[:cut] + chance.choice([b"", chance.randbytes(2) + content[cut + 1 :]])
        text = content.decode(errors="replace")
        for _ in range(chance.choice([1, 1, 2, 4])):
            text = self.text(text)
        return text.encode(errors="replace")

    def text(self, text):
        chance = self.chance
        if (documents := parsed(text)) and chance.random() < 0.95:
            self._change(documents)
            return "\n".join(map(json.dumps, documents)).replace("Infinity", "1e999")
        pieces = text.splitlines(keepends=True) if chance.random() < 0.3 else re.findall(r"\w+|\W", text)
        start = chance.randint(0, len(pieces))
        end = start + chance.choice([0, 0, 1, 1, 2, 5, len(pieces)])
        donor = chance.choice(chance.choice(self.samples).decode(errors="replace").splitlines(keepends=True))
        old = "".join(pieces[start:end])
        new = chance.choice(
            ["", old * 2, old[:40] * 200, old.swapcase(), donor[:200], self._word(), self._word(), self._word()]
        )
        return "".join([*pieces[:start], new, *pieces[end:]])

    def _word(self):
        return self.chance.choice(self.chance.choice([ODD_TEXTS, self.vocabulary]))

    def _change(self, documents):
        chance = self.chance
        holder, key = chance.choice(list(places(documents)))
        donor, name = chance.choice(list(places(parsed(chance.choice(self.samples).decode()) or documents)))
        old, word = holder[key], self._word()
        if isinstance(old, str) and chance.random() < 0.6:
            holder[key] = chance.choice([self.text(old), self.text(old), word, word + old, old + word])
            return
        new = json.loads(json.dumps(chance.choice([donor[name], donor[name], chance.choice(ODD_VALUES), word, [old]])))
        match chance.randrange(4):
            case 0:
                del holder[key]
            case 1 if isinstance(holder, list):
                holder.insert(chance.randint(0, len(holder)), chance.choice([new, old]))
            case 1:
                holder[chance.choice([str(name), word])] = new
            case _:
                holder[key] = new


def parsed(text):
    """The documents in a text that is JSON or JSON Lines, or else none."""
    for pieces in ([text], text.splitlines()) if text.startswith(("{", "[")) else ():
        try:
            return [json.loads(piece) for piece in pieces]
        except (ValueError, RecursionError):
            pass
    return []


def places(value, depth=20):
    """Each container in a JSON value, with each of its keys."""
    if depth and isinstance(value, (dict, list)):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key], depth - 1)
