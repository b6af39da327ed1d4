"""Blind pairs for the two listening tests of the thesis's section 4.2."""

from dataclasses import dataclass, field
from itertools import product
from random import Random
from threading import Lock

from ..captions.tune import usual_tempo
from ..composing.composer import Composer
from ..core.abc_normalize import normalize
from ..core.abc_notation import sheet_text
from ..core.abc_reader import read_tune
from ..core.midi_recording import record
from ..core.midi_song import Song
from ..data.store import Row
from ..data.votes import Vote, stored_music
from ..pieces.piece import Piece
from ..training.bands import choose_band

GUIDANCES = (1.0, 1.2, 1.5, 2.0, 3.0)
TEMPERATURES = (0.2, 0.4, 0.6, 0.8, 1.0)  # the thesis's four, and our default
PAIR_BARS = 16


@dataclass
class Pair:
    """`secret` stays on the server until it is written with the vote."""

    prompt: str
    pieces: list[Piece]
    secret: Vote
    # Its first vote takes this, and never gives it back.
    unvoted: Lock = field(default_factory=Lock)


def settings_pair(composer: Composer, prompt: str, rng: Random, bars: int = PAIR_BARS) -> Pair:
    """One prompt at two different cells of the grid. The vote keeps both pieces, to tune on."""
    cells = rng.sample(list(product(GUIDANCES, TEMPERATURES)), 2)
    sides = [{"guidance": g, "temperature": t, "seed": rng.randrange(10**6)} for g, t in cells]
    pieces = [composer.compose(prompt, bars=bars, **side) for side in sides]  # type: ignore[call-overload]
    secret = {"test": "settings", "model": composer.model.folder.name, "prompt": prompt}
    kept = [side | stored_music(piece) for side, piece in zip(sides, pieces, strict=True)]
    return Pair(prompt, pieces, secret | {"sides": kept})


def machine_pair(composer: Composer, row: Row, rng: Random) -> Pair:
    """A real piece as the tokens keep it, and one composed from its caption, equally long."""
    if isinstance(row.music, str):
        sheet = normalize(read_tune(row.music))
        sheet.tempo = sheet.tempo or usual_tempo(sheet, {"type": row.style})
        real = Piece(sheet_text(sheet))
        # All that could give a side away without being music: its type, key, meter and tempo.
        prompt = f"A {row.style or 'tune'} in {real.key}, in {real.meters[0]}, {sheet.tempo} BPM"
    else:
        song = Song.unpack(row.music)  # the closing bars, since a composed piece ends too
        ending = song.select(range(len(song.parts)), -PAIR_BARS)
        real = Piece(record(choose_band(ending, rng, derive=False)).to_midi())
        prompt = row.caption
    seed, machine = rng.randrange(10**6), rng.randrange(2)
    pieces = [real]
    pieces.insert(machine, composer.compose(prompt, seed=seed, bars=min(real.bars, 64)))
    secret = {"test": "machine", "model": composer.model.folder.name, "real": row.id}
    return Pair(prompt, pieces, secret | {"seed": seed, "machine": machine})
