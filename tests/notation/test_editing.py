"""An edit of written music leaves all outside its bars and parts as it was."""

import re
from collections import Counter
from fractions import Fraction
from random import Random
from xml.etree import ElementTree

import pytest

from tests.notation.written import CASES, case, chords, direction, letters, note, score, timed, tree
from tests.samples import abc, pitches
from textmusic import MusicError, Piece


def kit(piece):
    return [track.is_drums for track in piece.performance.tracks].index(True)


def tracks(piece):
    return {track.name: track for track in piece.performance.tracks}


def test_harmonize_keeps_the_lines_above_the_tune(tunes):
    typed = (CASES / "file-header.abc").read_text("utf-8")
    edited = tunes.harmonize(case("file-header.abc"), seed=0)
    assert chords(edited) and re.sub(r'"[A-G][\w#]*"', "", edited.abc) == typed


@pytest.mark.parametrize("seed", range(3))
def test_infill_keeps_signs_words_and_dynamics(tunes, seed):
    edited = tunes.infill(case("infill-marks.abc"), (2, 3), seed=seed)
    assert re.search(r'!p!CDEF\|!segno!!ff![^|]+\|"\^rit\."[^|]+!D\.C\.![^|]+\|FEDC', edited.abc)


def test_infill_keeps_chords_as_written_unless_others_are_asked_for(tunes):
    piece = Piece(abc('"C6/9"C8 | "Dm11"D4 "G13"G4 | "Cmaj9"C8 | C8 |]'))
    for each in (piece, Piece(piece.musicxml())):
        edited = tunes.infill(each, (2, 3), seed=1)
        assert edited.performance.tracks[1].chords == piece.performance.tracks[1].chords
        assert chords(tunes.infill(each, (2, 3), "chords F G", seed=1)) == ["C6/9", "F", "G"]


def test_new_bars_are_played_last(tunes):
    for piece in (case("parts.abc"), case("dc.abc"), case("directions.musicxml")):
        extended = tunes.extend(piece, 4, seed=0)
        assert letters(extended).startswith(letters(piece)) and extended.bars == piece.bars + 4


def test_the_voice_named_melody_is_the_one_edited(tunes):
    piece = case("descant.abc")
    for each in (piece, Piece(piece.musicxml())):
        edited = tunes.infill(each, 2, seed=0)
        assert tracks(edited)["Descant"] == tracks(piece)["Descant"]
        assert tracks(edited)["Melody"] != tracks(piece)["Melody"]
        assert tunes.harmonize(each, seed=0).report.met


def test_restyle_keeps_the_voice_named_melody_or_the_one_asked_for(bands):
    piece = case("descant.abc")
    for wanted, kept, gone in ((None, "Melody", "Descant"), ("descant", "Descant", "Melody")):
        after = tracks(bands.restyle(piece, "piano and bass", melody=wanted, seed=0))
        assert after[kept].notes == tracks(piece)[kept].notes and gone not in after
    with pytest.raises(MusicError, match="1 Descant, 2 Melody"):
        bands.restyle(piece, melody="tuba")


def test_accompany_keeps_a_voice_named_chords(bands):
    piece = case("voice-chords.abc")
    after = tracks(bands.accompany(piece, "add drums", seed=0))
    assert after["Chords"].notes == tracks(piece)["Chords"].notes


def test_a_band_follows_transposed_chords(bands):
    edited = bands.accompany(case("transposed-chords.abc"), "add bass", seed=0, quantize=True)
    downbeats = [pitch % 12 for pitch, start, _ in timed(edited, -1) if start % 4 == 0]
    assert pitches(edited)[0] == 60 and downbeats[0] == downbeats[-1] == 0


def test_new_chords_replace_one_typed_before_a_bar_line(tunes):
    edited = tunes.harmonize(Piece(abc('CEGc GECE "F#7"| CEGc GECE |]')), seed=0)
    assert "F#7" not in edited.abc


def test_infill_opens_a_rest_of_several_bars(tunes):
    style = (
        "<attributes><measure-style><multiple-rest>2</multiple-rest></measure-style></attributes>"
    )
    piece = score([note("C"), style + note(""), note(""), note("C")])
    assert tree(tunes.infill(piece, 3, seed=0)).find(".//multiple-rest") is None


def test_extending_a_score_finishes_its_last_bar_in_every_part(tunes):
    piece = score([note("C"), note("D", 3)], [note("E"), note("F", 3)])
    extended = tunes.extend(piece, 2, seed=0)
    for part in tree(extended).iterfind("part"):
        assert [max(end for _, end, _ in bar) for bar in contents(part)] == [4] * 4
    assert [bar.get("number") for bar in tree(extended).iterfind("part[2]/measure")] == [*"1234"]


def random_abc(rng, sung):
    signs = ["", "", "", "!mf!", ".", "{a}", '"G13"', '"_dolce"', "[Q:1/4=90]", "!fermata!"]
    beats = ["c2", "^FF", "[CE]2", "z2", "(3ABc", "_B>B", "(de)", "G2-G2", "=f/f/f"]

    def bar():
        text, left = "", 4
        while left:
            beat = rng.choice([each for each in beats if left > 1 or "-" not in each])
            text, left = text + rng.choice(signs) + beat + " ", left - 1 - ("-" in beat)
        return text

    melody = [bar() + rng.choice(["", "", "& F8 "]) for _ in range(6)]
    words = "\nw: la la-la_ li " * sung + "la " * 20 * sung
    bass = "|".join(bar() for _ in range(6))
    body = f"V:1\n{'|'.join(melody)}|{words}\n% bass\nV:2 octave=-2 clef=bass\n{bass}|]"
    return "% (c) Me\n\n" + abc(body, rng.choice(["C", "D", "Bb"]), more="%%score {1 | 2}\n")


def written(notes):
    return [(n.pitches, n.length, n.tied, n.marks, n.words, n.graces, n.lyrics) for n in notes]


def signs(bar):
    time, found = 0, []
    for each in bar.notes:
        marks = [mark for mark in each.marks if mark != "staccato"]
        found += [
            (time, sign)
            for sign in (each.chord, each.tempo, *marks, *each.words, *each.lyrics)
            if sign
        ]
        time += each.length
    return found


@pytest.mark.parametrize("seed", range(10))
def test_edits_of_random_tunes(tunes, seed):
    rng = Random(seed)
    piece, first = Piece.from_abc(random_abc(rng, sung=seed % 3 == 0)), rng.randint(1, 5)
    edits = [
        (tunes.infill(piece, (first, first + 1), seed=seed), {first - 1, first}),
        (tunes.extend(piece, 2, seed=seed), set()),
        (tunes.harmonize(piece, seed=seed), set()),
    ]
    for edited, changed in edits:
        assert edited != piece and edited.abc.startswith("% (c) Me\n") and "% bass" in edited.abc
        assert not edited.warnings
        for number, (voice, after) in enumerate(
            zip(piece.tune.voices, edited.tune.voices, strict=True)
        ):
            for index, (old, new) in enumerate(zip(voice.bars, after.bars, strict=False)):
                assert [*map(written, old.overlays)] == [*map(written, new.overlays)]
                if not number and index in changed:
                    assert signs(old) == signs(new)
                else:
                    assert written(old.notes) == written(new.notes)


def contents(part):
    """Each measure's elements, with when they start and end, by a walk of this test's own."""
    divisions, measures = 1, []
    for measure in part.iterfind("measure"):
        time, start, found = Fraction(), Fraction(), []
        for element in measure:
            divisions = int(element.findtext("divisions", divisions))
            length = Fraction(int(element.findtext("duration", 0)), divisions)
            if element.find("chord") is None:
                start, time = time, time + (-length if element.tag == "backup" else length)
            if element.tag not in ("backup", "forward"):
                text = ElementTree.canonicalize(ElementTree.tostring(element), strip_text=True)
                found.append((start, time, re.sub(r"<(duration|divisions)>\d+", "", text)))
        measures.append(found)
    return measures


@pytest.mark.parametrize("seed", range(10))
def test_edits_of_random_scores(tunes, seed):
    rng = Random(seed)
    text = Piece.from_abc(random_abc(rng, sung=seed % 3 == 0)).musicxml()
    unknown = '<print new-system="yes"/><!-- mine -->' + direction("<harp-pedals/>")
    text = text.replace('<measure number="3">', f'<measure number="3">{unknown}')
    piece, first = Piece.from_bytes(text.encode()), rng.randint(1, 5)
    edits = [
        (tunes.infill(piece, (first, first + 1), seed=seed), {first - 1, first}, "<voice>1<"),
        (tunes.extend(piece, 2, seed=seed), {5}, "<barline"),
        (tunes.harmonize(piece, seed=seed), range(6), "<harmony"),
    ]
    for edited, bars, changing in edits:
        assert edited != piece and "<!-- mine -->" in edited.musicxml()
        assert edited.musicxml().startswith(text[: text.index("<part ")])
        before, after = (contents(tree(each).find("part")) for each in (piece, edited))
        for index, (old, new) in enumerate(zip(before, after, strict=False)):
            differences = (Counter(old) - Counter(new)) + (Counter(new) - Counter(old))
            for _, _, element in differences:
                # A note beside a new one may need an accidental.
                respelled = "<accidental>" in element or any(
                    re.sub("<accidental>.*</accidental>", "", other) == element
                    for _, _, other in new
                )
                assert index in bars and (changing in element or respelled), element
            assert max(end for _, end, _ in new) == 4
    infilled = edits[0][0]
    assert [*map(signs, infilled.tune.bars)] == [*map(signs, piece.tune.bars)]


def test_chords_fit_the_other_voices(tunes):
    piece = Piece(abc("V:1\nc8|c8|c8|c8|]\nV:2\n[F,A,]8|[A,E]8|[_A,_E]8|[C,EG]8|]"))
    for seed in range(3):
        assert chords(tunes.harmonize(piece, seed=seed)) == ["F", "Am", "Ab", "C"]


@pytest.mark.parametrize("prompt", ["add piano and drums", "add piano and drums at 70 BPM"])
def test_a_band_is_written_below_the_tune_as_typed(bands, prompt):
    piece = case("file-header.abc")
    backed = bands.accompany(piece, prompt, seed=0, quantize=True)
    assert [line for line in piece.abc.splitlines() if line not in backed.abc.splitlines()] == [
        "Q:3/8=110"
    ] * ("BPM" in prompt)
    assert "differently on a repeat" in backed.left_out(".abc")[0]
    for again in (Piece.from_abc(backed.abc), Piece(backed.musicxml())):
        assert not again.warnings and pitches(again) == pitches(piece)
        assert again.performance.tempos[0][1] == pytest.approx(backed.performance.tempo_at(0), 0.01)
        # The arrangement starts five eighths sooner, with a full bar.
        first_time = [(p, at + 2.5) for p, at, _ in timed(again, kit(again)) if 0.5 <= at < 12.5]
        played = [(p, at) for p, at, _ in timed(backed, kit(backed)) if 3 <= at < 15]
        assert first_time and sorted(first_time) == sorted(played)


def test_a_band_is_added_to_the_score_itself(bands):
    piece = case("volta-top-part.musicxml")
    old = [contents(part) for part in tree(piece).iterfind("part")]
    backed = bands.accompany(piece, "add bass and drums", seed=0)
    new = [contents(part) for part in tree(backed).iterfind("part")]
    assert new[:2] == old and [len(part) for part in new] == [4] * 4
    assert Piece(backed.musicxml()).seconds == piece.seconds
    restyled = tree(bands.restyle(piece, "bass and drums", seed=0)).findall("part")
    assert contents(restyled[0]) == old[0] and len(restyled) == 3
    faster = Piece(bands.accompany(case("metronome.musicxml"), "bass", tempo=90, seed=0).musicxml())
    assert faster.performance.tempos == [(0, 90)]


def test_a_tune_that_stops_after_a_pickup_goes_on_with_a_full_bar(tunes):
    extended = tunes.extend(Piece(abc("G2 | C8 | C6 || G2")), 2, seed=0)
    assert extended.report.met and not extended.warnings


def test_infill_rewrites_the_voice_that_is_named(tunes):
    piece = case("descant.abc")
    for each in (piece, Piece(piece.musicxml())):
        edited = tunes.infill(each, (2, 3), parts="descant", seed=0)
        assert tracks(edited)["Melody"] == tracks(piece)["Melody"]
        assert tracks(edited)["Descant"] != tracks(piece)["Descant"] and len(tracks(edited)) == 2


def test_accompany_leaves_an_ensembles_sounds_alone(bands):
    piece = case("voice-chords.abc")
    after = bands.accompany(piece, "add drums", seed=0).performance.tracks
    assert [track.program for track in after[:2]] == [0, 0]


def test_a_tune_with_a_band_keeps_its_chord_symbols_and_is_engraved(bands):
    backed = bands.accompany(Piece(abc('G2 | "C6"CEGc GEC2 | "G9"GBdB G4 |]')), "bass", seed=0)
    loaded = Piece.from_midi(backed.midi)
    assert chords(loaded) == ["C6", "G9"] and len(loaded.tune.voices) == 2
    assert 'class="staff"' in backed.svg()
