"""The user's own learners, planners and problems, written as plain classes."""

from engine.plugins.importing import import_code, imported
from engine.plugins.registry import defined_in_session, register, version_of

__all__ = ["defined_in_session", "import_code", "imported", "register", "version_of"]
