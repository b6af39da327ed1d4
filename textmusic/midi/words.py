"""The words in a MIDI file: names, markers, and lyrics with the part that sings them."""

import numpy as np

from ..core.midi_performance import CHORD_TAG, Performance, Track
from ..core.theory import Chord
from ..files import decode_text
from .events import LYRIC, MARKER, NOTICE, TEXT, Event, meta_data

_LEAST_SYLLABLES = 16  # for plain text events to be taken as sung, where nothing says that they are
_LONGEST_SYLLABLE = 8


def text_of(message: bytes) -> str:
    """A meta event's text, on one line."""
    return " ".join(_decoded([message])[0].split())


def _decoded(messages: list[bytes]) -> list[str]:
    """Decoded together, since one syllable is too little to tell an encoding by."""
    data = b"\0".join(meta_data(message).replace(b"\0", b" ") for message in messages)
    texts = (data.decode() if data.isascii() else decode_text(data)).split("\0")
    return texts + [""] * (len(messages) - len(texts))


def read_words(performance: Performance, metas: list[list[Event]]) -> None:
    """Fill in the copyright, markers, lyrics and chords from each track's meta events."""
    markers = sorted((e for track in metas for e in _texts(track, MARKER)), key=lambda e: e[0])
    performance.markers = [(tick, " ".join(text.split())) for tick, text in markers if text.strip()]
    lyrics = [_texts(track, LYRIC) for track in metas]
    notices = (" ".join(text.split()) for track in metas for _, text in _texts(track, NOTICE))
    performance.copyright = "; ".join(dict.fromkeys(filter(None, notices)))
    texts = [_texts(track, TEXT) for track in metas]
    karaoke = _karaoke(texts)
    _read_comments(performance, texts, karaoke)
    # A karaoke file often has its words twice, once in each kind of event.
    if sum(map(len, karaoke)) > 2 * sum(map(len, lyrics)):
        lyrics = karaoke
    homes: dict[int, list[Track]] = {}
    for track in performance.tracks:
        homes.setdefault(track.source[0] if track.source else 0, []).append(track)
    for index, tracks in homes.items():
        tagged = ((tick, text.partition(CHORD_TAG)) for tick, text in texts[index])
        chords = ((tick, Chord.parse(name)) for tick, (lead, _, name) in tagged if not lead)
        tracks[0].chords = [(tick, chord) for tick, chord in chords if chord]
    for index, syllables in enumerate(lyrics):
        if any(text.strip() for _, text in syllables):
            singer = _singer(
                homes.get(index, performance.tracks), syllables, performance.resolution
            )
            taken = {tick for tick, _ in singer.lyrics}
            if sum(tick in taken for tick, _ in syllables) < len(syllables) / 2:  # or it is a copy
                singer.lyrics = sorted(singer.lyrics + syllables, key=lambda entry: entry[0])


def _read_comments(
    performance: Performance, texts: list[list[tuple[int, str]]], sung: list[list[tuple[int, str]]]
) -> None:
    """Text that is not sung. In a .kar file, the first @T is the title, and the rest credits."""
    lines = [
        " ".join(text.split())
        for own, syllables in zip(texts, sung, strict=True)
        for _, text in own
        if text.startswith(("@T", "@I"))
        or not (syllables or text.startswith(("@", "%", CHORD_TAG)))
    ]
    if title := next((line for line in lines if line.startswith("@T") and line[2:]), None):
        performance.title = title[2:].strip()
    comments = (
        line[2:].strip() if line.startswith("@") else line for line in lines if line != title
    )
    performance.comments = list(dict.fromkeys(filter(None, comments)))


def _texts(events: list[Event], kind: bytes) -> list[tuple[int, str]]:
    chosen = [event for event in events if event[1].startswith(kind)]
    texts = _decoded([message for _, message in chosen]) if chosen else []
    return [(tick, text) for (tick, _), text in zip(chosen, texts, strict=False) if text]


def _karaoke(texts: list[list[tuple[int, str]]]) -> list[list[tuple[int, str]]]:
    """Text events that are sung. In a .kar file, @ starts a header, and a slash starts a line."""
    declared = any(text.startswith("@K") for track in texts for _, text in track)
    sung = []
    for track in texts:
        words = [(tick, text) for tick, text in track if not text.startswith(("@", "%", CHORD_TAG))]
        moments = len({tick for tick, _ in words})
        short = sum(len(text) <= _LONGEST_SYLLABLE for _, text in words)
        in_lines = any(text.startswith(("/", "\\")) for _, text in words)
        likely = in_lines and moments >= _LEAST_SYLLABLES and short > 0.7 * len(words)
        words = words if likely or (declared and moments > 1) else []
        sung.append([(t, "\n" + text[1:] if text[0] in "/\\" else text) for t, text in words])
    return sung


def _singer(tracks: list[Track], syllables: list[tuple[int, str]], beat: int) -> Track:
    """The track that has a note for each syllable, and the fewest besides."""
    ticks = np.array([tick for tick, text in syllables if text.strip()])

    def fit(track: Track) -> tuple[bool, float]:
        starts = np.array([note.start for note in track.notes])
        after = np.minimum(np.searchsorted(starts, ticks - beat // 8), len(starts) - 1)
        met = np.count_nonzero(np.abs(starts[after] - ticks) <= beat // 8)
        return not track.is_drums, met / (len(ticks) + len(starts))

    return max(tracks, key=fit)
