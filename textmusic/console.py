"""What every command does about logging and errors."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .core.theory import MusicError


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Show our log on standard error, and end with one line for a fault that the user can mend."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="replace")
    logger, handler = logging.getLogger("textmusic"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel("INFO")
    try:
        yield
    except MusicError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # as under `head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        logger.removeHandler(handler)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """End with one line, and the command that mends it, if the block lacks a package."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "textmusic").partition(".")[0]
        if package == "textmusic":
            raise
        command = f'python -m pip install "textmusic[{extra}]"'
        sys.exit(f"error: this needs {package}, of the {extra} extra: {command}")
