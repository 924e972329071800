"""Optional help from a model. It can add and tighten, never remove or lift, and code checks all that it proposes."""

from passdown.assist.bindings import Binding, propose_binding
from passdown.assist.finding import Help, find_missed
from passdown.assist.live import assist_run
from passdown.assist.model import Endpoint, Model, ModelError, as_model
from passdown.assist.tools import Tool, describe_tools, tools_seen

__all__ = [
    "Binding",
    "Endpoint",
    "Help",
    "Model",
    "ModelError",
    "Tool",
    "as_model",
    "assist_run",
    "describe_tools",
    "find_missed",
    "propose_binding",
    "tools_seen",
]
