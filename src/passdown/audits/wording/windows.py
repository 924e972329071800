"""Cutting two long texts into short stretches that retell each other, so that length hides no loss."""

from collections import Counter
from collections.abc import Iterator

from passdown.audits.language.passage import Clause, Passage

_MOST_SENTENCES = 6
_COMMON = 24


def windows(sent: Passage, received: Passage) -> Iterator[tuple[Passage, Passage]]:
    """Each stretch of what was sent that did not arrive as it was, with the sentences that may retell it."""
    if sent.short and received.short:
        yield sent, received
        return
    changed, new = _changed(sent, received), _changed(received, sent)
    remainder = sent.part(changed), received.part(new)
    if all(side.short for side in remainder):
        yield remainder
        return
    stretches, paragraphs = _stretches(changed), _stretches(new)
    retellings: list[list[Clause]] = [[] for _ in stretches]
    holders: dict[str, set[int]] = {}
    for place, stretch in enumerate(stretches):
        for key in frozenset().union(*(sentence.keys for sentence in stretch)):
            holders.setdefault(key, set()).add(place)
    scores = [_scores(sentences, holders) for sentences in paragraphs]
    # A paragraph goes with the stretch that it is most like, and with any stretch that is most like it.
    best_for: dict[int, tuple[int, int]] = {}
    for told, score in enumerate(scores):
        for place, value in score.items():
            best_for[place] = max(best_for.get(place, (0, 0)), (value, -told))
    for told, (sentences, score) in enumerate(zip(paragraphs, scores, strict=True)):
        wanted = {place for place in score if best_for[place][1] == -told}
        for place in wanted.union(place for place, value in score.most_common(1) if 2 * value >= best_for[place][0]):
            retellings[place] += sentences
    for stretch, retelling in zip(stretches, retellings, strict=True):
        yield sent.part(stretch), received.part(retelling)


def _changed(side: Passage, other: Passage) -> list[Clause]:
    """The sentences that the other side lacks, and the neighbours that they may bear on."""
    twins = {(sentence.heading, sentence.words): sentence for sentence in other.sentences}
    shared = {sentence.words for sentence in side.sentences if (sentence.heading, sentence.words) in twins}

    def is_touched(sentence: Clause, twin: Clause) -> bool:
        for neighbours in zip(_beside(sentence), _beside(twin), strict=True):
            new = [each for each in neighbours if each and each.words not in shared]
            # "This is optional" changes a sentence. One that was reworded beside it is about something else.
            if len(new) == 1 or any(each.keys & sentence.keys or len(each.keys) < 3 for each in new):
                return True
        return False

    paired = ((sentence, twins.get((sentence.heading, sentence.words))) for sentence in side.sentences)
    return [sentence for sentence, twin in paired if not twin or is_touched(sentence, twin)]


def _beside(sentence: Clause) -> list[Clause | None]:
    return [
        each if each and each.paragraph == sentence.paragraph else None for each in (sentence.before, sentence.after)
    ]


def _stretches(sentences: list[Clause]) -> list[list[Clause]]:
    stretches: list[list[Clause]] = []
    for sentence in sentences:
        last = stretches[-1] if stretches else []
        if (
            last
            and last[-1].after is sentence
            and last[-1].paragraph == sentence.paragraph
            and len(last) < _MOST_SENTENCES
        ):
            last.append(sentence)
        else:
            stretches.append([sentence])
    return stretches


def _scores(sentences: list[Clause], holders: dict[str, set[int]]) -> "Counter[int]":
    """How much these have in common with each stretch. A word counts for less the more stretches use it."""
    score: Counter[int] = Counter()
    for key in sorted(frozenset().union(*(sentence.keys for sentence in sentences))):
        if len(places := holders.get(key, ())) <= _COMMON:
            score.update(dict.fromkeys(sorted(places), _COMMON // max(1, len(places))))
    return score
