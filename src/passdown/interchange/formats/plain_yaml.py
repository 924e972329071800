"""YAML that holds nothing but text, lists and mappings, read as whoever typed it meant it."""

import re
from collections import Counter
from collections.abc import Container, Iterator

from passdown.contract import Json
from passdown.contract.extras import needs_extra
from passdown.contract.text import printable
from passdown.interchange.errors import InterchangeError
from passdown.interchange.fields import as_keyword

with needs_extra("yaml"):
    import yaml

_INDENT_AND_KEY = re.compile(r"^[ \u00a0-]*+(?:[\w -]{1,40}+:[ \u00a0]*+)?", re.MULTILINE)
_CUT = re.compile(r" *+(?:- |\w++: )(?:[^\"'#]|(?<=\w)')*+(?<= )(#\w++)")


def dump(value: Json) -> str:
    """Readable in any script, and escaped if it holds what a terminal would act on."""

    def written(*, readable: bool) -> str:
        return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=readable, width=2**30)

    text = written(readable=True)
    return text if printable(text) == text else written(readable=False)


def parse(text: str, keywords: Container[str]) -> Json:
    """A key such as `First actions` becomes `first_actions`, if that is one of the keywords."""
    if not text.strip():
        raise InterchangeError("the file is empty")
    if text.lstrip().startswith("```"):  # As a model may write it.
        text = "\n" + text.strip().partition("\n")[2].removesuffix("```")
    # Text copied from a web page has no-break spaces where YAML needs plain ones.
    text = _INDENT_AND_KEY.sub(lambda found: found[0].replace("\u00a0", " "), text)
    try:
        return _Loader(text, keywords).get_single_data()
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        raise InterchangeError(f"not valid YAML at line {number + 1}: {error.problem}") from None
    except InterchangeError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InterchangeError(f"not valid YAML: {' '.join(str(error).split())}") from None


def cuts(text: str) -> Iterator[str]:
    """A warning for each text such as `Never post in #general`, whose end YAML takes for a comment."""
    for number, line in enumerate(text.split("\n"), 1):
        if cut := _CUT.match(line):
            yield f"line {number}: {cut[1]!r:.40} starts a comment; put the text in quotes to keep it"


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        # In any other style, unusual line breaks do not come back as they were.
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


class _Loader(yaml.BaseLoader):
    """Builds no numbers or booleans, so `no` and `1.10` stay as they were typed."""

    def __init__(self, text: str, keywords: Container[str]) -> None:
        super().__init__(text)
        self._keywords = keywords

    def compose_node(self, parent: Json, index: Json) -> Json:
        if self.check_event(yaml.AliasEvent):  # A few lines of them can stand for gigabytes.
            line = self.peek_event().start_mark.line + 1  # type: ignore[no-untyped-call]
            raise InterchangeError(f"line {line} has an alias: write the value out, or quote a text that starts with *")
        return super().compose_node(parent, index)

    def construct_scalar(self, node: Json) -> Json:
        return None if node.style is None and node.value in ("", "~", "null", "Null", "NULL") else node.value

    def construct_mapping(self, node: Json, deep: bool = False) -> Json:
        mapping = {self._key(str(key)): value for key, value in super().construct_mapping(node, deep).items()}
        if len(mapping) < len(node.value):
            [(key, _)] = Counter(self._key(str(key.value)) for key, _ in node.value).most_common(1)
            raise InterchangeError(f"the key {key!r:.40} is given twice")
        return mapping

    def _key(self, typed: str) -> str:
        return key if (key := as_keyword(typed)) in self._keywords else typed
