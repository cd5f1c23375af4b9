"""GIST keeps the taxonomy of a research topic current as papers arrive."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gist.library_defaults import configure_libraries

if TYPE_CHECKING:
    from gist.errors import GistError
    from gist.project.project import Project, StoreError
    from gist.settings import Settings

configure_libraries()

__all__ = ["GistError", "Project", "Settings", "StoreError"]

# Loaded on first use, so that the command line starts at once.
_MODULE_BY_NAME = {
    "GistError": "gist.errors",
    "Project": "gist.project.project",
    "Settings": "gist.settings",
    "StoreError": "gist.project.project",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'gist' has no attribute {name!r}")
    return getattr(import_module(_MODULE_BY_NAME[name]), name)
