"""How well the audit does on labelled pairs of what was sent and what was received.

Run: python benchmarks/audit_accuracy.py [PAIRS.jsonl ...] [--misses] [--padded] [--nli]

Each line of a file has `sent`, `received` and `loss`, which is a kind or `none`. A loss is caught if the audit reports
anything, and named if its first finding is of that kind. `--padded` also scores each pair with about 1,300
characters of other notes before both sides. `--nli` also scores the audit with an entailment model added,
and needs `torch` and `transformers`.
"""

import json
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from passdown.audits import audit
from passdown.text.prose import sentences

PAIRS = Path(__file__).parent.parent / "tests" / "audits" / "pairs"
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


class Score(NamedTuple):
    losses: int
    caught: int
    named: int
    faithful: int
    false_alarms: int

    def __str__(self) -> str:
        parts = (
            ("caught", self.caught, self.losses),
            ("named", self.named, self.losses),
            ("false alarms", self.false_alarms, self.faithful),
        )
        return ", ".join(f"{name} {count}/{total} ({count / max(total, 1):.0%})" for name, count, total in parts)


def read_pairs(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def by_rules(pair: dict[str, str]) -> str:
    losses = audit(sent=pair["sent"], received=pair["received"]).losses
    return losses[0].kind if losses else "none"


def score(pairs: list[dict[str, str]], judge: Callable[[dict[str, str]], str] = by_rules) -> Score:
    lossy = [(pair["loss"], judge(pair)) for pair in pairs if pair["loss"] != "none"]
    faithful = [judge(pair) for pair in pairs if pair["loss"] == "none"]
    caught, named = sum(found != "none" for _, found in lossy), sum(found == label for label, found in lossy)
    return Score(len(lossy), caught, named, len(faithful), sum(found != "none" for found in faithful))


def padded(pairs: list[dict[str, str]]) -> list[dict[str, str]]:
    others, pick = [pair["sent"] for pair in read_pairs(PAIRS / "independent_tuning.jsonl")], random.Random(1)
    pages = (" ".join(pick.sample(others, 10)) for _ in pairs)
    return [
        {**pair, **{side: f"{page} {pair[side]}" for side in ("sent", "received")}}
        for pair, page in zip(pairs, pages, strict=True)
    ]


def with_entailment() -> dict[str, Callable[[dict[str, str]], str]]:
    """Two ways to add an entailment model: to find more, and to overrule what the rules found."""
    from transformers import pipeline

    classify = pipeline("text-classification", NLI_MODEL, top_k=None)

    def chance(label: str, premise: str, claim: str) -> float:
        (answer,) = classify([{"text": premise, "text_pair": claim}])
        return next(each["score"] for each in answer if each["label"] == label)

    def flagging(pair: dict[str, str]) -> str:
        if (found := by_rules(pair)) != "none":
            return found
        contradicted = any(chance("contradiction", pair["sent"], each) > 0.9 for each in sentences(pair["received"]))
        return "rule_changed" if contradicted else "none"

    def excusing(pair: dict[str, str]) -> str:
        losses = audit(sent=pair["sent"], received=pair["received"]).losses
        return next((loss.kind for loss in losses if chance("entailment", pair["received"], loss.sent) < 0.97), "none")

    return {"flagging contradictions": flagging, "excusing what follows from the note": excusing}


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:] if not name.startswith("--")] or sorted(PAIRS.glob("*.jsonl"))
    others = with_entailment() if "--nli" in sys.argv else {}
    for path in paths:
        pairs = read_pairs(path)
        print(f"{path.name}: {score(pairs)}")
        if "--padded" in sys.argv:
            print(f"  after a page of other text: {score(padded(pairs))}")
        for name, judge in others.items():
            print(f"  and {name}: {score(pairs, judge)}")
        for pair in pairs if "--misses" in sys.argv else ():
            if (found := by_rules(pair)) != pair["loss"]:
                print(f"  {pair['loss']} taken for {found}: {pair['sent']!r} -> {pair['received']!r}")


if __name__ == "__main__":
    main()
