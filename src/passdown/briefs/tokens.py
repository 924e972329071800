"""Counting tokens without a tokenizer's vocabulary."""

import math
import re

from passdown.briefs.remembering import remembered

# Close to how byte-pair tokenizers split ASCII: a short word, three digits or a little punctuation is one token.
_PIECE = re.compile(
    r"[ _.]?(?:[A-Z]?[a-z]{1,8}|[A-Z]{1,3}(?![a-z]))|[0-9]{1,3}| ?[!-/:-@\[-`{-~]{1,2}\n?|\n+"
    r"|[ \t]{1,16}(?![^ \t0-9])|[\x00-\x7f](?<! )"
)
# Letters that spell no word, as in ids and base64, take about twice as many.
_UNWORDLIKE = re.compile(
    r"[b-df-hj-np-tv-xz]{4}|[A-Z]{2}[a-z]|[a-z][A-Z]{2}|[0-9][A-Za-z]{2}|[A-Z][a-z][A-Z]|[jqxz][b-df-hj-np-tv-z]"
)
# No piece reaches past the line breaks that end a line, so lines can be counted apart.
_LINE = re.compile(r".+\n*|\n+")
_CHINESE_OR_KANA = "[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]+"  # Slow to compile, and seldom needed.
_TOKENS_PER_IDEOGRAPH = 1.3
_TOKENS_PER_EXTRA_BYTE = 0.65


def estimate_tokens(text: str) -> int:
    """About how many tokens a model will see. It leans high, so that a brief sized with it fits."""
    tokens: float = sum(map(_pieces_in, _LINE.findall(text)))
    if not text.isascii():
        rest = re.sub(_CHINESE_OR_KANA, "", text)
        tokens += (len(text) - len(rest)) * _TOKENS_PER_IDEOGRAPH
        tokens += (len(rest.encode(errors="replace")) - len(rest)) * _TOKENS_PER_EXTRA_BYTE
    return math.ceil(tokens)


@remembered
def _pieces_in(line: str) -> int:
    return len(_PIECE.findall(line)) + len(_UNWORDLIKE.findall(line))
