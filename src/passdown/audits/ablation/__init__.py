"""Changing one part of a handoff at a time, to see which parts the receiver's behaviour rests on."""

from passdown.audits.ablation.experiment import Ablation, Effect, ablate, replay
from passdown.audits.ablation.receivers import Command, NoAnswer, Receiver
from passdown.audits.ablation.trials import Settings

__all__ = ["Ablation", "Command", "Effect", "NoAnswer", "Receiver", "Settings", "ablate", "replay"]
