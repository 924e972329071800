"""Counting tokens without a tokenizer's vocabulary.

Where a tokenizer splits depends mostly on which kind of character follows which, so each pair of kinds has a cost.
"""

from zlib import adler32

# At most 16, as bytes of UTF-8. A character outside ASCII is known by its first byte.
KINDS = {
    "line": b"\n",
    "space": b" \t",
    "mark": b"",  # Whatever no other kind has.
    "joint": b"._-/'(",
    "digit": b"0123456789",
    "upper": b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "e": b"e",
    "aiu": b"aiu",
    "o": b"o",
    "hwy": b"hwy",
    "bcd": b"bcdfglmnprstv",
    "jkq": b"jkqxz",
    "accent": bytes(range(0xC2, 0xCE)),
    "script": bytes(range(0xCE, 0xE0)),  # Greek, Cyrillic, Hebrew, Arabic.
    "wide": bytes(range(0xE0, 0xF0)),  # Chinese, Japanese, Korean, Indic scripts, symbols.
    "emoji": bytes(range(0xF0, 0x100)),
}
# Hundredths of a token for the column's kind after the row's, from `python -m benchmarks.token_fit`.
_TABLE = """
line     4  96  63 103 105   4  70 145 128  97  56 122 108  93   4 107
space  156   4  40  69  95  18  29  15  19  29   7  60  88 160  55 119
mark    44  63  20 113  16  36 119  98  66  72  76  59  89  81  21 100
joint   31  71  53  25 128  72  15  76  71  13  56  35 125  30  53 100
digit   59  73 153  66  41 144 101  96 195 142  55 144  92 102  72 100
upper   84  24 132  64 161  20  26  49  24   4  54 190 138 107   4 100
e       44  54  68  51 102   4 176  77  87  64  32   4  64 100  72 100
aiu    117 177  96  47 175 155   4  62   4   4   4 163  11 100  86 100
o       76  51 125  78 122 131 255   4 111   4   4  34  54 100 100 100
hwy     38   4 103  49  81  32  17  24   4   4  86 119 110 100  82 100
bcd      4  41  42   8 122  27   4   7   4  10  20  74 100  98  34 100
jkq     61  12  85  14 141 234  13   9 196   4  67 242 106 100 102 100
accent  95 124 118 116 102 115 109  41   4 134 137  89  51  97  77 100
script  30 255   4   4  98 100  97 100 102 100 102 100  99   4  99 100
wide     4  72  12 131  58   4  95  57  97 102  46  98  90 100 120 101
emoji  100 124 100 100 100 100 100 100 100 100 100 100 100 100 103 191
"""
_COSTS = bytes(int(cost) for row in _TABLE.strip().split("\n") for cost in row.split()[1:])
_NUMBERS = {byte: number for number, members in enumerate(KINDS.values()) for byte in members}
_KIND_OF_BYTE = bytes(_NUMBERS.get(byte, list(KINDS).index("mark")) for byte in range(256))
_LATER_BYTES = bytes(range(0x80, 0xC0))


def estimate_tokens(text: str) -> int:
    """About how many tokens a model will see. It leans high, so that a brief sized with it fits."""
    costs, total = pairs_in(text).translate(_COSTS), 0
    # The low half of this checksum is the exact sum of up to 256 bytes, ten times as quick as `sum`.
    for start in range(0, len(costs), 256):
        total += adler32(costs[start : start + 256], 0) & 0xFFFF
    return (total + 99) // 100


def pairs_in(text: str) -> bytes:
    """A byte for each character: the kind before it in the high half, and its own in the low."""
    kinds = text.encode("utf-8", "replace").translate(_KIND_OF_BYTE, _LATER_BYTES)
    # As one long number, every pair is made by a single shift, which is ten times as quick as a loop.
    number = int.from_bytes(kinds)
    return (number | number >> 4).to_bytes(len(kinds))
