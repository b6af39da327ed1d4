"""How quickly input past a limit is refused, and how time and memory grow below the limits.

python benchmarks/limits.py

Each case is a whole `textmusic` command, in a process that may map 2 GB.
"""

import io
import os
import resource
import struct
import subprocess
import sys
import time
import tracemalloc
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from textmusic import Piece
from textmusic.publishing.results import markdown

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.samples import abc, band, random_tune

NOTE = b"\x00\x90\x3c\x40\x10\x80\x3c\x40"
XML_NOTE = "<note><pitch><step>C</step></pitch><duration>1</duration></note>"
MEASURE = f"<measure>{XML_NOTE}</measure>"


def midi(events: bytes, division: int = 480) -> bytes:
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, division, b"MTrk", len(events)) + events


def score(measures: str) -> bytes:
    return f'<score-partwise><part id="a">{measures}</part></score-partwise>'.encode()


def zipped(chunks: list[bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:  # noqa: SIM117
        with archive.open("score.xml", "w", force_zip64=True) as file:
            file.writelines(chunks)
    return packed.getvalue()


ENTITIES = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
TOO_MUCH: dict[str, Callable[[], str | bytes]] = {
    "a huge delta time.mid": lambda: midi(NOTE + b"\xff\xff\xff\x7f" + NOTE[1:], 24),
    "nine huge delta times.mid": lambda: midi((b"\xff\xff\xff\x7f" + NOTE[1:]) * 9, 1),
    "a huge delta time after 4 MB.mid": lambda: midi(
        NOTE * 520_000 + b"\xff\xff\xff\x7f" + NOTE[1:]
    ),
    "a delta time of 1 MB.mid": lambda: midi(NOTE + b"\xff" * 2**20 + NOTE),
    "a 5 MB file.mid": lambda: midi(NOTE * 700_000),
    "Z99999999.abc": lambda: abc("C8 | Z99999999 |"),
    "Z19999 in 128 voices.abc": lambda: abc("".join(f"[V:{n}] C8|Z19999|Z9|" for n in range(128))),
    "Z19000 in 200 voices.abc": lambda: abc("".join(f"[V:{n}] C8|Z19000|" for n in range(200))),
    "nested parts.abc": lambda: abc("P:A\nC8|", more=f"P:{'(' * 20}A{')9' * 20}\n"),
    "30,000 bars.abc": lambda: abc("CDEF GABc|" * 30_000),
    "one long bar, repeated.abc": lambda: abc(f"P:A\n{'C/64' * 5000}|", more="P:A19000\n"),
    "five hours.abc": lambda: abc("C8|" * 400, more="Q:1/4=5\n"),
    "900,000 dots on a note.abc": lambda: abc("." * 900_000 + "C8|"),
    "9,000 jumps.abc": lambda: abc("C8!D.C.!|" * 9000),
    "endless trills.abc": lambda: abc("TC999|" * 2000, unit="1/4", more="Q:1/4=4000\n"),
    "a 30 MB tune.abc": lambda: abc("CDEF GABc|\n" * 2_700_000),
    "a 40 MB file.abc": lambda: abc("C" * 40 * 2**20),
    "a zip bomb.mxl": lambda: zipped([b" " * 2**20] * 1024),
    "30 MB of empty elements.mxl": lambda: zipped([score("<a/>" * 7_500_000)]),
    "an entity bomb.musicxml": lambda: f'<!DOCTYPE s [<!ENTITY a0 "x">{ENTITIES}]><s>&a9;</s>',
    "30,000 bars.musicxml": lambda: score(MEASURE * 30_000),
    "20,000 notes at once.musicxml": lambda: score(
        f"<measure>{f'{XML_NOTE}<backup><duration>1</duration></backup>' * 20_000}</measure>"
    ),
}
SIZED: dict[str, Callable[[int], bytes]] = {
    "ABC": lambda times: random_tune(0, 64 * times).encode(),
    "MIDI": lambda times: band(0, 100 * times).to_midi(),
    "MusicXML": lambda times: Piece(random_tune(0, 64 * times)).musicxml().encode(),
}


def refusal(path: Path) -> list[str]:
    """Processor time, so that a busy machine does not count."""
    command = [sys.executable, "-m", "textmusic", "convert", path, "-o", path.with_name("out.mid")]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: (
            resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
            resource.setrlimit(resource.RLIMIT_CPU, (10, 10)),
        ),
    ) as process:
        said = process.stderr.read() if process.stderr else ""
        usage = os.wait4(process.pid, 0)[2]
    message = said.strip().rpartition("\n")[2].replace(f"error: {path}: ", "")
    return [path.name, f"{usage.ru_utime + usage.ru_stime:.2f}", message[:70] or "NOT REFUSED"]


def cost(data: bytes) -> tuple[float, int]:
    def work() -> None:
        piece = Piece.from_bytes(data)
        piece.describe(), piece.midi, piece.abc, piece.musicxml()

    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


if __name__ == "__main__":
    rows = [["Input", "Seconds", "Refused with"]]
    with TemporaryDirectory() as scratch:
        for name, make in TOO_MUCH.items():
            data = make()
            Path(scratch, name).write_bytes(data.encode() if isinstance(data, str) else data)
            rows.append(refusal(Path(scratch, name)))
    print(markdown(rows), end="\n\n", flush=True)
    rows = [["Ten times the usual size", "Time", "Memory"]]
    for name, sized in SIZED.items():
        usual, large = cost(sized(1)), cost(sized(10))
        rows.append([name, *(f"{b / a:.1f} times" for a, b in zip(usual, large, strict=True))])
    print(markdown(rows))
