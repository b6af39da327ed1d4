"""Music that a musician can edit, from an English description."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .composing.composer import Composer
    from .core.theory import MusicError
    from .pieces.book import load_book, save_book
    from .pieces.piece import Piece
    from .pieces.plan import Plan, TunePlan

__version__ = "0.1.0"
__all__ = ["Composer", "MusicError", "Piece", "Plan", "TunePlan", "load_book", "save_book"]

_HOMES = {
    "Composer": ".composing.composer",
    "MusicError": ".core.theory",
    "Piece": ".pieces.piece",
    "Plan": ".pieces.plan",
    "TunePlan": ".pieces.plan",
    "load_book": ".pieces.book",
    "save_book": ".pieces.book",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'textmusic' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
