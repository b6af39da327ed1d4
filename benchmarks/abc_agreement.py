"""Compare our reading of ABC with abc2midi's, on each tune that it reads without complaint.

python benchmarks/abc_agreement.py FOLDER [EVERY_NTH_TUNE]
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import symusic

from textmusic import MusicError, Piece
from textmusic.core.abc_book import split_book
from textmusic.core.abc_score import split_strains
from textmusic.evaluation.referees import abc2midi
from textmusic.files import decode_text
from textmusic.rendering.playing import perform

TOLERANCE = 3  # ticks, of 480 a quarter: abc2midi starts one late, and rounds tuplets down
_KEPT = r'(?m)(^[A-Za-z+%][:%].*|"[^"\n]*"|\[[A-Za-z]:[^\]\n]*\])'
_ORNAMENT = r"\{[^}\n]*\}|![^!\s|]+!|\+[^+\s|]+\+|[~TMPRHSO]"
Notes = list[tuple[int, int]]  # pitch and onset


def plain(text: str) -> str:
    """Without ornaments, and abc2midi's own: swing, spread chords, and drums or a drone."""
    text = re.sub(r"(?m)^([Rr]:|%%MIDI (drum|drone|ratio)).*\n", "", text)
    text = re.sub(r"(?m)^[KV]:.*\n", r"\g<0>%%MIDI chordattack 0\n", text)
    return re.sub(f"{_KEPT}|{_ORNAMENT}", lambda match: match[1] or "", text)


def their_notes(text: str) -> Notes:
    score = symusic.Score.from_midi(abc2midi(plain(text), "-NGUI")[1]).resample(480)
    return [(n.pitch, n.time) for track in score.tracks for n in track.notes]


def our_notes(text: str) -> Notes:
    try:
        tracks = perform(Piece.from_abc(plain(text)).tune, chords=False).tracks
    except MusicError:
        return []
    return [(n.pitch, n.start) for track in tracks for n in track.notes]


def matching(ours: Notes, theirs: Notes) -> int:
    spare, matched = Counter(theirs), 0
    for pitch, onset in ours:
        near = ((pitch, onset + error) for error in range(-TOLERANCE, TOLERANCE + 1))
        if found := next((note for note in near if spare[note]), None):
            spare[found], matched = spare[found] - 1, matched + 1
    return matched


def likely_cause(text: str) -> str:
    strains = split_strains(Piece.from_abc(text).tune.bars) if our_notes(text) else []
    causes = {
        "D.C. or D.S. in words": re.search(r'(?i)"[^"\n]*(d\.? ?[cs]\b|da ?capo|segno)', text),
        "key accidentals with no space before them": re.search(r"K: *[A-G]\w*[=^_]", text),
        "octave= in a K: field": re.search(r"K:.*octave=", text),
        "a repeat sign after the last ending": any(
            len(s.endings) > 1 and s.endings[-1][-1].repeats for s in strains
        ),
        "a later repeat that is not opened by |: or ::": any(
            s.passes > 1 and (not s.body[0].opens or ":|:" in text) for s in strains[1:]
        ),
        "a tie into an ending, over a repeat, or between different notes": re.search(
            r"-[\s\\|:]", text
        ),
    }
    return next((cause for cause, found in causes.items() if found), "other")


def tunes(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".abc", ".txt"):
            for source in split_book(decode_text(path.read_bytes())):
                yield f"{path.relative_to(folder)} X:{source.number}", source.standalone()


if __name__ == "__main__":
    causes, matched, notes = Counter[str](), 0, 0
    for name, text in islice(tunes(Path(sys.argv[1])), 0, None, int((*sys.argv, 1)[2])):
        if not abc2midi(text)[0]:
            ours, theirs = our_notes(text), their_notes(text)
            same, count = matching(ours, theirs), max(len(ours), len(theirs))
            cause = "agree in every note" if same == count else likely_cause(text)
            causes[cause], matched, notes = causes[cause] + 1, matched + same, notes + count
            if same < count:
                print(f"{name}: {cause}")
    for cause, count in causes.most_common():
        print(f"{count:6,} tunes, {count / causes.total():.2%}: {cause}")
    print(f"{matched:,} of {notes:,} notes agree: {matched / notes:.2%}")
