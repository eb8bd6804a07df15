"""Streaming policies: which instances rays should see, and at which level of detail."""

from sandbox.policies.request import ABSENT, COARSEST, Request, ask, defaults_of, reach_of
from sandbox.policies.view import View

__all__ = ["ABSENT", "COARSEST", "Request", "View", "ask", "defaults_of", "reach_of"]
