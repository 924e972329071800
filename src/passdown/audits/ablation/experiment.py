"""Planning the trials, and telling an effect from the receiver's own noise."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from passdown.audits.ablation.receivers import NoAnswer, Receiver
from passdown.audits.ablation.statistics import fisher, newcombe, wilson
from passdown.audits.ablation.trials import Outputs, Settings, run_trials
from passdown.audits.ablation.variants import Change, Variant, variants_of
from passdown.contract import Json, UsageError
from passdown.contract.text import clip, count_of, one_line
from passdown.text.redaction import redact

_BASELINE_FACTOR = 3
_BEHAVIOURS_TESTED = 3
_DEFAULTS = Settings()


@dataclass(frozen=True, kw_only=True)
class Effect:
    part: str
    change: Change
    was: str
    trials: int
    shift: float
    """How far the change moved the share of some behaviour, from 0 to 1."""
    interval: tuple[float, float]
    """The shift's 95% interval."""
    p: float
    """Corrected for the number of comparisons made."""
    matters: bool
    behaviour: str
    """What the receiver did more often after the change."""


@dataclass(frozen=True, kw_only=True)
class Ablation:
    usual: str
    """What the receiver most often does with the untouched handoff."""
    baseline_trials: int
    noise: float
    """How often it does something else with the untouched handoff."""
    noise_interval: tuple[float, float]
    effects: tuple[Effect, ...]
    """Every variant that was run, largest effect first."""
    calls: int
    missing: int
    """Trials that the cap or a fault left undone."""
    warnings: tuple[str, ...]

    @property
    def load_bearing(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.matters]

    def to_json(self) -> dict[str, Json]:
        return {**asdict(self), "load_bearing": list(dict.fromkeys(effect.part for effect in self.load_bearing))}


def ablate(
    handoff: object, receiver: Receiver, settings: Settings = _DEFAULTS, *, only: Collection[str] = ()
) -> Ablation:
    """Strip or corrupt each part of a handoff (a brief, a note or a JSON object as text) and rank what changed.

    `only` names the parts to try. A rule's id takes in its four fields.
    """
    return _compare(str(handoff), parts_to_try(str(handoff), only), receiver, settings)


def parts_to_try(handoff: str, only: Collection[str]) -> list[Variant]:
    variants = variants_of(handoff)
    if unknown := sorted(set(only) - {variant.part for variant in variants}):
        raise UsageError(f"this handoff has no part {unknown[0]!r}")
    chosen = [each for each in variants if not only or each.part in only or each.part.partition(".")[0] in only]
    if not chosen:
        raise UsageError("the handoff is empty, so there is nothing to take away")
    return chosen


def replay(handoff: object, full_trace: str, receiver: Receiver, settings: Settings = _DEFAULTS) -> Ablation:
    """Run a hop as it was and again with the whole trace. If behaviour differs, the handoff left out something."""
    return _compare(str(handoff), [Variant("handoff", "full trace", "", full_trace)], receiver, settings)


def _compare(text: str, variants: Sequence[Variant], receiver: Receiver, settings: Settings) -> Ablation:
    # Round by round, so that a cap or a drifting receiver bears on every variant alike.
    plan = []
    for trial in range(settings.trials):
        plan += [(text, _BASELINE_FACTOR * trial + extra) for extra in range(_BASELINE_FACTOR)]
        plan += [(variant.text, trial) for variant in variants]
    outputs = run_trials(plan, receiver, settings)
    observe = settings.observe or one_line
    seen = {handoff: Counter(map(observe, found)) for handoff, found in outputs.by_text.items()}
    baseline = seen[text]
    if not baseline:
        raise NoAnswer(f"the receiver never answered: {outputs.faults[0] if outputs.faults else 'no call was made'}")
    usual, count = max(sorted(baseline.items()), key=lambda item: item[1])
    effects = [
        _effect(variant, seen[variant.text], baseline, len(variants), settings.alpha)
        for variant in variants
        if seen[variant.text]
    ]
    # Where a whole rule and one of its fields do the same, the field says more.
    effects.sort(key=lambda effect: (not effect.matters, -round(effect.shift, 6), -effect.part.count(".")))
    total = baseline.total()
    return Ablation(
        usual=_shown(usual),
        baseline_trials=total,
        noise=1 - count / total,
        noise_interval=wilson(total - count, total),
        effects=tuple(effects),
        calls=outputs.calls,
        missing=outputs.missing,
        warnings=tuple(_warnings(outputs, baseline, effects, len(variants), settings)),
    )


def _effect(variant: Variant, changed: Counter[str], baseline: Counter[str], variants: int, alpha: float) -> Effect:
    trials, total = changed.total(), baseline.total()
    # Choosing from the pooled counts keeps the test honest. Choosing the baseline's favourite would not.
    pooled = sorted((changed + baseline).items(), key=lambda item: (-item[1], item[0]))
    tested = [behaviour for behaviour, _ in pooled[: _BEHAVIOURS_TESTED if len(pooled) > 2 else 1]]
    p, moved = min((fisher(changed[each], trials, baseline[each], total), each) for each in tested)
    shift = changed[moved] / trials - baseline[moved] / total
    low, high = newcombe(changed[moved], trials, baseline[moved], total)
    corrected = min(1.0, p * len(tested) * variants)
    gained = max(sorted(changed), key=lambda each: changed[each] / trials - baseline[each] / total)
    return Effect(
        part=variant.part,
        change=variant.change,
        was=redact(variant.was),
        trials=trials,
        shift=abs(shift),
        interval=(low, high) if shift >= 0 else (-high, -low),
        p=corrected,
        matters=corrected < alpha,
        behaviour=_shown(gained),
    )


def _warnings(
    outputs: Outputs, baseline: Counter[str], effects: list[Effect], variants: int, settings: Settings
) -> list[str]:
    warnings = []
    total = baseline.total()
    if outputs.faults:
        warnings.append(
            f"{count_of(len(outputs.faults), 'call')} gave no answer and did not count: {outputs.faults[0]}"
        )
    if outputs.missing:
        how = "run it again to carry on" if settings.journal else "raise the cap, or keep a journal and run it again"
        warnings.append(f"{count_of(outputs.missing, 'trial')} not done yet; {how}")
    if total > 3 and len(baseline) > total / 2:
        warnings.append(
            "the receiver rarely says the same thing twice, which hides any effect: compare just the action, "
            "with --match"
        )
    if all(
        behaviour.startswith("(raised ") or (behaviour.endswith(")") and "(exit status " in behaviour)
        for behaviour in baseline
    ):
        warnings.append("the receiver fails even on the untouched handoff")
    fewest = min((effect.trials for effect in effects), default=0)
    if not fewest or fisher(fewest, fewest, 0, total) * variants >= settings.alpha:
        warnings.append("there are too few trials for even a complete change to stand out from chance")
    return warnings


def _shown(behaviour: str) -> str:
    return clip(one_line(redact(behaviour)), 200)
