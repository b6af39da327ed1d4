"""`textmusic jam`: ports, typed prompts and the saved take."""

import argparse
import logging
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from threading import Thread
from typing import Any

import mido

from ..composing.composer import Composer
from ..core.instruments import UNPITCHED
from ..core.prompt_band import parse_instruments
from ..core.theory import MusicError
from ..files import require_writable, write_atomically
from ..pieces.piece import Piece
from .band import Band
from .players import FilePlayer, Player, PortPlayer
from .session import Session
from .stage import Stage

log = logging.getLogger(__name__)


def port_names() -> dict[str, list[str]]:
    try:
        return {"input": mido.get_input_names(), "output": mido.get_output_names()}
    except ImportError:
        raise MusicError('MIDI ports need python-rtmidi: pip install ".[jam]"') from None
    except (OSError, RuntimeError, SystemError) as error:
        raise MusicError(f"this machine's MIDI system cannot be reached: {error}") from None


def _open_port(side: str, wanted: str) -> Any:
    """By its name, or by a part of it that no other port has."""
    names = port_names()[side]
    found = {name for name in names if wanted.casefold() in name.casefold()}
    if wanted not in names and len(found) != 1:
        listing = "; ".join(found or names) or "there are none"
        raise MusicError(f"{wanted!r} is not the name of one MIDI {side} port ({listing})")
    return getattr(mido, f"open_{side}")(wanted if wanted in names else found.pop())


def _take_path(arguments: argparse.Namespace) -> Path:
    """Checked now, since a take cannot be played again."""
    path = Path(arguments.output or f"jam-{datetime.now():%Y%m%d-%H%M%S}.mid")
    if path.suffix.lower() not in (".mid", ".midi"):
        raise MusicError("a take is saved as a .mid file; `textmusic convert` makes other formats")
    require_writable(path, [arguments.play] if arguments.play else [])
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=path.resolve().parent).close()
    return path


def _read_prompts(band: Band) -> None:
    # Unbuffered, because a thread that holds the buffer's lock aborts the interpreter's exit.
    with suppress(OSError, ValueError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as typed:
        for line in typed:
            if prompt := line.decode(sys.stdin.encoding, "replace").strip():
                band.wishes.append(prompt)


def jam(arguments: argparse.Namespace, options: dict[str, Any]) -> None:
    if arguments.list_ports:
        for side, names in port_names().items():
            print(f"{side} ports:", *names or ["none"], sep="\n  ")
        return
    if not (arguments.out_port or arguments.play):
        raise MusicError("give --out-port, to hear the band; --list-ports shows the choices")
    if min(limit for limit in (arguments.bars, arguments.minutes, 1) if limit is not None) <= 0:
        raise MusicError("--bars and --minutes must be above 0")
    if (instrument := parse_instruments(arguments.player)[0][0]) in UNPITCHED:
        raise MusicError("the band follows harmony, so --as needs a pitched instrument")
    path, model = _take_path(arguments), arguments.model or "midi"
    composer = Composer.load(model, arguments.engine, arguments.device)
    if composer.model.format.notated:
        raise MusicError(f"{model} writes tunes, and a band needs a MIDI model")
    band = Band(composer, arguments.prompt, instrument, **options)
    with ExitStack() as stack:

        def port(side: str, name: str | None) -> Any:
            return stack.enter_context(_open_port(side, name)) if name else None

        player: Player = PortPlayer(port("input", arguments.in_port))
        if arguments.play:
            player = file = FilePlayer(Piece.load(arguments.play, arguments.tune).performance)
            band.usual = file.usual
        session = Session(band, player, Stage(port("output", arguments.out_port), instrument))
        Thread(target=_read_prompts, args=(band,), daemon=True).start()
        log.info("Type a new prompt and Enter to change the band. Ctrl-C stops and saves the take.")
        _play_and_save(session, path, arguments.bars, arguments.minutes and 60 * arguments.minutes)


def _play_and_save(session: Session, path: Path, bars: int | None, seconds: float | None) -> None:
    stops = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
    ]

    def stop(*_: Any) -> None:
        for number in stops:  # a second Ctrl-C must not cost the note-offs or the take
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    handlers = {number: signal.signal(number, stop) for number in stops}
    try:
        with suppress(KeyboardInterrupt), ThreadPoolExecutor(1) as composing:
            session.play(composing, bars, seconds)
    finally:
        if (take := session.stage.recording()).tracks:
            write_atomically(path, take.to_midi())
            print(f"{path}: {session.bars} bars, {take.seconds():.0f} s, {session.late_bars} late")
        for number, handler in handlers.items():
            signal.signal(number, handler)
