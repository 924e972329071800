"""Compare the token estimate with real tokenizers. Needs `tiktoken`.

python -m benchmarks.tokens
"""

import tiktoken

from benchmarks.token_samples import SAMPLES
from passdown.briefs import estimate_tokens

ENCODINGS = ("cl100k_base", "o200k_base")

if __name__ == "__main__":
    print(f"| Text | Estimate | {' | '.join(ENCODINGS)} | Characters / 4 |\n|---|---|---|---|---|")
    for name, text in SAMPLES.items():
        real = " | ".join(str(len(tiktoken.get_encoding(each).encode(text))) for each in ENCODINGS)
        print(f"| {name} | {estimate_tokens(text)} | {real} | {len(text) // 4} |")
