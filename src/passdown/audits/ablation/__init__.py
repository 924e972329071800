"""Changing one part of a handoff at a time, to see which parts the receiver's behaviour rests on."""

from passdown.audits.ablation.experiment import Ablation, Effect, ablate, replay
from passdown.audits.ablation.receivers import Command, Receiver
from passdown.audits.ablation.trials import Settings
from passdown.audits.ablation.variants import Variant, variants_of

__all__ = ["Ablation", "Command", "Effect", "Receiver", "Settings", "Variant", "ablate", "replay", "variants_of"]
