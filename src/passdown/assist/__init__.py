"""Optional help from a model. It can add and tighten, never remove or lift, and code checks all that it proposes."""

from passdown.assist.bindings import Binding, Rejected, propose_binding
from passdown.assist.finding import Help
from passdown.assist.live import assist_run
from passdown.assist.model import Endpoint, Model, ModelError

__all__ = ["Binding", "Endpoint", "Help", "Model", "ModelError", "Rejected", "assist_run", "propose_binding"]
