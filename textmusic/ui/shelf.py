"""Pieces between the browser, which keeps them, and the server, which only caches them."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from ..core.midi_song import Song
from ..core.theory import MusicError
from ..edits.backed_piece import BackedPiece
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..rendering.passages import Passages
from .recent import Recent

FORMAT_VERSION = 1
SHELF_SIZE = 64


class Forgotten(Exception):
    """The server no longer has what a key names, so the browser must send it whole."""


@dataclass
class Shelved:
    piece: Piece
    packed: str

    @cached_property
    def key(self) -> str:
        """Only someone who has the piece can know it."""
        return sha256(self.packed.encode()).hexdigest()

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.piece.sounded)


class Shelf:
    def __init__(self) -> None:
        self._recent = Recent[Shelved](SHELF_SIZE)

    def put(self, piece: Piece) -> Shelved:
        shelved = Shelved(piece, pack(piece))
        return self._recent.put(shelved.key, shelved)

    def get(self, key: str, packed: str | None = None) -> Shelved:
        if shelved := self._recent.get(key):
            return shelved
        if packed is None:
            raise Forgotten
        shelved = Shelved(unpack(packed), packed)
        return self._recent.put(shelved.key, shelved)


def pack(piece: Piece) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **_fields(piece)})


def _fields(piece: Piece) -> dict[str, Any]:
    if not isinstance(piece, Arrangement):
        return {"text": piece.content}
    fields: dict[str, Any] = {"midi": b64encode(piece.content).decode()}
    if song := piece.composed:
        fields |= {"song": b64encode(song.pack()).decode(), "loop": song.loop, "duet": song.duet}
        fields |= {"title": song.title, "swells": [bar.swell for bar in song.bars]}
    if isinstance(piece, BackedPiece):
        voices = piece.written.tune.voices
        kept = [any(voice is each for each in piece.kept) for voice in voices]
        fields |= {"written": piece.written.content, "new_tracks": piece.new_tracks}
        fields["only"] = None if all(kept) else kept.index(True)
    return fields


def unpack(packed: str) -> Piece:
    try:
        fields = json.loads(packed)
        if fields["format_version"] > FORMAT_VERSION:
            raise MusicError("a newer version of the studio made this take")
        return _piece(fields)
    except MusicError:
        raise
    except (ValueError, LookupError, TypeError):
        raise MusicError("the browser's copy of this take is damaged") from None


def _piece(fields: dict[str, Any]) -> Piece:
    if "text" in fields:
        return Piece(str(fields["text"]))
    data = b64decode(fields["midi"])
    if "written" in fields:
        written, only = Piece(str(fields["written"])), fields["only"]
        backed = BackedPiece(data, written, None if only is None else written.tune.voices[only])
        backed.new_tracks = int(fields["new_tracks"])
        return backed
    piece = Arrangement(data)
    if "song" in fields:
        piece.composed = song = Song.unpack(b64decode(fields["song"]))
        song.loop, song.duet = bool(fields["loop"]), bool(fields["duet"])
        song.title = str(fields.get("title", ""))
        for bar, swell in zip(song.bars, fields.get("swells", []), strict=False):
            bar.swell = float(swell)
    return piece
