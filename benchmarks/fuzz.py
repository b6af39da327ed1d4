"""Fuzz one of our parsers with atheris, and what is done with the music that it accepts.

python benchmarks/fuzz.py abc|chart|midi|musicxml|prompt|table [CPU_SECONDS]

A finding is an exception other than MusicError, or an input that takes over two seconds. Each kind
is saved under `runs/fuzz`, and makes the exit status 1.
"""

import contextlib
import io
import json
import os
import sys
import time
import traceback
import zipfile
from collections import Counter
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from random import Random
from tempfile import mkdtemp
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["textmusic"]):
    from textmusic import MusicError, Piece
    from textmusic.captions import song, tune, tune_context  # noqa: F401
    from textmusic.composing.choosing import model_for
    from textmusic.core.prompt_reader import read_request
    from textmusic.core.prompt_sets import read_set
    from textmusic.core.prompt_title import title_for
    from textmusic.data import cleaning, labels
    from textmusic.midi import listen, reader, timing, transcribe  # noqa: F401
    from textmusic.musicxml import writer  # noqa: F401
    from textmusic.pieces import score  # noqa: F401

    for lazy in ("converting.abc", "converting.midi", "converting.musicxml", "pieces.chart"):
        import_module(f"textmusic.{lazy}")

ROOT = Path(__file__).parents[1]
SCRATCH = Path(mkdtemp())
CASES = ROOT / "tests/cases"
SLOW = 2.0
sys.path.insert(0, str(ROOT))

from tests import samples  # noqa: E402

WORDS = {
    "abc": "|: :| :: [1 [2 |] (3 (5:4:5 Z9 [K:Bbm] [M:7/8] [L:1/64] [Q:1/4=9] [V:2] [P:B] & {g} !f!"
    " \nP:(AB)3\n \nw:a-b_*|\n \nV:3\n \nX:2\n \nM:none\n \nK:none\n \n+:x\n %%MIDI octave=-3 \\u"
    ' !D.C.! !D.S.! !fine! !dacoda! S O !<(! !<)! !ped! T H !///! "rit." "Largo" "N.C." "C13(b9)"'
    " !trem2! ^/ [K:clef=bass-8] [K:transpose=-9] clef=perc"
    " (12:7:3 \nU:h=!p!\n \n%%score\t{(1\t2)|3}\n",
    "musicxml": "<chord/> <grace/> <rest/> <backup><duration>9</duration></backup> 0 -1 999999 1e9"
    " <forward><duration>3</duration></forward> <voice>2</voice> <staff>2</staff> <cue/> .5"
    " <offset>-7</offset> <divisions>7</divisions> <unpitched/> <clef><sign>C</sign></clef>",
    "chart": "| |: :| % x2 x99 / [Verse] Chorus: {capo:3} {tempo:9} {time:7/8} Key: N.C. m7b5 /F#",
    "prompt": "bpm bars minutes seconds minor no only without range from to AABB ii V7 | 12/8 9999",
    "table": 'file_name caption weight genres " ; , \t \r null {} []',
}
VALUES = ("", "0", "-1", "1", "3", "7", "0.5", "99999", "1e99", "nan", "3+2", "H", "start", "stop")


def _use(piece: Piece) -> None:
    piece.warnings, piece.left_out(".mid"), piece.left_out(".abc")
    for use in (piece.describe, piece.musicxml, lambda: piece.midi, lambda: piece.abc):
        with contextlib.suppress(MusicError):
            use()
    with contextlib.suppress(MusicError):
        changed = piece.transpose(3).with_tempo(90)
        _ = (changed.for_instrument("Eb") if piece.notated else changed).bars


def abc(data: bytes) -> None:
    _use(Piece.from_bytes(data, tune=1 if data.count(b"X:") > 1 else None))


def chart(data: bytes) -> None:
    abc(data)


def midi(data: bytes) -> None:
    (piece := Piece.from_midi(data)).svg()
    with contextlib.suppress(MusicError):
        cleaning.clean_song(piece.performance, SCRATCH / "song.mid", Counter())
    _use(piece)


def musicxml(data: bytes) -> None:
    _use(Piece.from_bytes(data))


def mutated_score(data: bytes, most: int, seed: int) -> bytes:
    """Changed bytes seldom leave well-formed XML, so most changes are made to an element."""
    rng = Random(seed)
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):
        return atheris.Mutate(data, most)
    pairs = [(parent, child) for parent in root.iter() for child in parent]
    if not pairs or rng.random() < 0.2:
        return atheris.Mutate(data, most)
    for parent, child in rng.sample(pairs, min(len(pairs), rng.randint(1, 3))):
        if (draw := rng.random()) < 0.2:
            parent.remove(child)
        elif draw < 0.4:
            parent.insert(rng.randrange(len(parent) + 1), deepcopy(rng.choice([child, *parent])))
        elif child.attrib and draw < 0.7:
            child.set(rng.choice(sorted(child.attrib)), rng.choice(VALUES))
        else:
            child.text = rng.choice(VALUES)
    return ElementTree.tostring(root)[:most]


def prompt(data: bytes) -> None:
    text = data.decode(errors="replace")
    title_for(text), model_for(text)
    with contextlib.suppress(MusicError):
        read_set(text)
    for kind in ("abc", "midi"):
        with contextlib.suppress(MusicError):
            read_request(text, kind)


def table(data: bytes) -> None:
    (path := SCRATCH / "table.csv").write_bytes(data)
    with contextlib.suppress(MusicError):
        labels.read_prompts(path)
    labels.Labels([path]).of("songs/a.mid")


def midi_seeds() -> list[bytes]:
    cases = sorted((ROOT / "tests/cases").glob("*.mid"))
    return [samples.expressive_midi(bars=3), *(path.read_bytes() for path in cases)]


def seeds(name: str) -> list[bytes]:
    tunes = [text for text in vars(samples).values() if isinstance(text, str) and "\nK:" in text]
    tunes += [path.read_text("utf-8") for path in sorted(CASES.glob("*.abc"))]
    if name == "musicxml":
        scores = [Piece.from_abc(text).musicxml().encode() for text in tunes]
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("score.xml", scores[0])
        return [*scores, packed.getvalue(), *map(Path.read_bytes, sorted(CASES.glob("*.musicxml")))]
    lines = (ROOT / "benchmarks/prompts/development.jsonl").read_text("utf-8").splitlines()
    return {
        "abc": [text.encode() for text in tunes],
        "chart": [(CASES / "chart.txt").read_bytes(), b"{title:A}\n[Verse]\n[Am]la la [G7/B]la\n"],
        "midi": [*(Piece.from_abc(text).midi for text in tunes), *midi_seeds()],
        "prompt": [json.loads(line)["prompt"].encode() for line in lines],
        "table": [
            b'file_name,caption,genres\r\na.mid,"slow, sad",pop;rock\r\n*.mid,b,\r\n',
            "File Name;Prompt\nsongs\\a.mid;café\n".encode("utf-16"),
            b'{"file_name": "a.mid", "captions": ["a", 1], "weight": 2}\n{"file": "b*"}\n',
        ],
    }[name]


def main(name: str, seconds: float) -> None:
    target, findings, runs = globals()[name], set(), 0
    (corpus := SCRATCH / "corpus").mkdir()
    for number, seed in enumerate(seeds(name)):
        (corpus / str(number)).write_bytes(seed)
    words = (word.encode().hex("x") for word in WORDS.get(name, "MTrk").split(" "))
    (SCRATCH / "words").write_text("".join('"\\x' + w.replace("x", "\\x") + '"\n' for w in words))
    stop = time.process_time() + seconds

    def one(data: bytes) -> None:
        nonlocal runs
        started, finding, runs = time.process_time(), None, runs + 1
        try:
            target(data)
        except MusicError:
            pass
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            finding = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if time.process_time() - started > SLOW and runs > 2:
            finding = finding or f"slow-{runs}"
        if finding and finding not in findings:
            findings.add(finding)
            (ROOT / "runs/fuzz").mkdir(parents=True, exist_ok=True)
            (ROOT / f"runs/fuzz/{name}-{finding}").write_bytes(data)
        if time.process_time() > stop:
            print(
                f"{name}: {runs:,} inputs in {seconds:g} s, findings: {sorted(findings)}",
                flush=True,
            )
            os._exit(bool(findings))

    flags = [
        f"-dict={SCRATCH / 'words'}",
        "-timeout=60",
        "-verbosity=0",
        "-seed=1",
        "-max_len=32768" if name == "musicxml" else "-max_len=8192",
        str(corpus),
    ]
    own = {"custom_mutator": mutated_score} if name == "musicxml" else {}
    atheris.Setup([sys.argv[0], f"-artifact_prefix={SCRATCH}/", *flags], one, **own)
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 600)
