"""A revision makes its change, by the benchmark's judges, and leaves all else."""

from collections import Counter
from itertools import combinations

import pytest
import symusic

from benchmarks.revisions.judges import Subject, Trial, difference
from tests.midi.files import case
from tests.samples import JIG, band, events, expressive_midi
from textmusic import MusicError, Piece
from textmusic.cli import main
from textmusic.composing.redraws import like_a_take
from textmusic.pieces.measure import instruments_of

BAR = 1920


@pytest.fixture(scope="module")
def song():
    performance = band(bars=20)
    performance.markers = [(0, "Intro"), (4 * BAR, "Verse"), (12 * BAR, "Chorus")]
    return Piece(performance.to_midi())


@pytest.mark.parametrize(
    ("words", "change", "part", "value", "place"),
    [
        ("busier drums in the chorus", "density", "drums", "more", "chorus"),
        ("much simpler drums", "density", "drums", "less", None),
        ("more notes in the bass in bars 2-3", "density", "bass", "more", [2, 3]),
        ("simplify the melody", "density", "melody", "less", None),
        ("the piano is too loud in the verse", "loudness", "piano", "softer", "verse"),
        ("melody down an octave", "register", "melody", "lower", None),
        ("staccato piano", "length", "piano", "shorter", None),
        ("harmonize the melody in thirds", "polyphony", "melody", "thicker", None),
        ("thinner piano voicings", "polyphony", "piano", "thinner", None),
        ("bass in eighths in the verse", "pattern", "bass", "bass in eighths", "verse"),
        ("four on the floor in the chorus", "pattern", "drums", "four on the floor", "chorus"),
        ("add strings in bars 9-16", "add", None, "strings", [9, 16]),
        ("no drums in the verse", "remove", "drums", None, "verse"),
        ("replace the piano with guitar", "swap", "piano", "guitar", None),
        ("organ instead of piano in the chorus", "swap", "piano", "organ", "chorus"),
        ("make the chorus bigger", "energy", None, "more", "chorus"),
        ("calm the verse down", "energy", None, "less", "verse"),
        ("chorus: Am Dm E7 Am", "chords", None, ["Am", "Dm", "E7", "Am"], "chorus"),
        ("repeat the verse", "repeat", None, None, "verse"),
        ("cut the verse to 6 bars", "shorten", None, 6, "verse"),
        ("open with the chorus", "reorder", None, "first", "chorus"),
        ("down a tone", "transpose", None, -2, None),
        ("put it in Eb", "key", None, "Eb", None),
        ("make it minor", "mode", None, "minor", None),
        ("at 80 BPM", "tempo", None, 80, None),
        ("swing it", "swing", None, "swung", None),
    ],
)
def test_a_change_is_made_and_the_rest_is_left(bands, song, words, change, part, value, place):
    where = (
        {"section": place, "bars": None}
        if isinstance(place, str)
        else {"section": None, "bars": place}
    )
    trial = Trial({"change": change, "part": part, "value": value, **where}, Subject(song, 0))
    result = bands.revise(song, words, seed=0, check_copying=False)
    assert trial.is_made(result) and trial.leaves_the_rest(result)
    assert result.report.items and result.report.met
    assert not trial.is_made(song)


def test_busier_keeps_every_old_note_and_much_goes_further(bands, song):
    def hits(words):
        return set(bands.revise(song, words, bars=(1, 4), seed=0).performance.tracks[3].notes)

    old = set(song.performance.tracks[3].notes)
    assert hits("much simpler drums") < hits("slightly simpler drums") < old < hits("busier drums")
    assert len(hits("busier drums")) < len(hits("much busier drums"))


@pytest.mark.parametrize(
    ("words", "tracks", "bars"),
    [
        ("keep the drums and rewrite the bass in bars 1-2", {2}, (1, 2)),
        ("make everything quieter except the flute", {1, 2, 3}, (1, 20)),
        ("turn everything down but the melody", {1, 2, 3}, (1, 20)),
        ("don't change the melody, just make the drums simpler", {3}, (1, 20)),
        ("leave the flute alone and make the piano staccato", {1}, (1, 20)),
        ("remove everything but the piano and the bass in the verse", {0, 3}, (5, 12)),
        ("quieter drums except in the intro", {3}, (5, 20)),
        ("no drums before the chorus", {3}, (1, 12)),
        ("drums come in at the chorus", {3}, (1, 12)),
        ("chorus: Am Dm E7 Am, but keep the melody", {1, 2}, (13, 20)),
        ("change every F chord to Dm and keep the melody", {1, 2}, (2, 18)),
    ],
)
def test_only_what_is_meant_changes(bands, song, words, tracks, bars):
    result = bands.revise(song, words, seed=0)
    new = {track.name: set(track.notes) for track in result.performance.tracks}
    changed = [
        (number, (note.start + 30) // BAR + 1)
        for number, track in enumerate(song.performance.tracks)
        for note in set(track.notes) ^ new[track.name]
    ]
    assert {number for number, _ in changed} == tracks
    assert (min(bar for _, bar in changed), max(bar for _, bar in changed)) == bars


def test_a_part_is_doubled(bands, song):
    *old, violin = bands.revise(song, "double the melody with violin").performance.tracks
    assert old == song.performance.tracks and violin.notes == old[0].notes


def test_an_ending_slows_bar_by_bar(bands, song):
    tempos = bands.revise(song, "slow down at the end").performance.tempos
    assert [(tick // BAR, round(bpm)) for tick, bpm in tempos][:5] == [
        (0, 100),
        (16, 97),
        (17, 93),
        (18, 90),
        (19, 87),
    ]


def test_variations_and_bands_leave_a_rest_a_rest(bands, song):
    late = bands.revise(song, "no drums in the intro")
    for take in bands.variations(2, "revise", late, "simpler drums in bars 1-6", seed=0):
        assert take.performance.tracks[3].notes[0].start > 4 * BAR - 30
    band = bands.accompany(Piece.from_bytes(b"| C | N.C. | G |"), "country", seed=0)
    starts = [note.start for track in band.performance.tracks for note in track.notes]
    assert {(start + 60) // BAR for start in starts} == {0, 2} and band.report["chords"].met


def test_options_take_the_place_of_the_words(bands, song):
    result = bands.revise(song, "quieter drums in the verse", bars="chorus", parts="Keys")
    changed = Counter(events(song.midi)) - Counter(events(result.midi))
    assert {message[0] for _, message in changed} == {0x91} and min(changed)[0] == 12 * BAR


def test_one_drum_is_changed_alone(bands, song):
    kit = bands.revise(song, "remove the hi-hat").performance.tracks[3]
    assert kit.notes == [note for note in song.performance.tracks[3].notes if note.pitch != 42]


def test_a_change_that_has_no_room_is_not_met(bands, song):
    assert not bands.revise(song, "make the melody more legato").report.met


def test_swing_is_undone(bands, song):
    straight = bands.revise(bands.revise(song, "swing it"), "play it straight")
    starts = [
        [n.start for t in piece.performance.tracks for n in t.notes] for piece in (song, straight)
    ]
    assert starts[0] == starts[1]


def test_a_moved_section_takes_its_tempo_and_controllers_along(bands):
    piece = Piece(expressive_midi(bars=16))
    result = bands.revise(piece, "move bars 13-16 to the start")

    def settings(own, bar):
        tick, last = bar * BAR + BAR // 2, {}
        for track in own.sounded.tracks:
            last |= {
                (track.name, m[:2] if m[0] == 0xB0 else m[0]): m
                for at, m in track.controls
                if at <= tick
            }
        return own.performance.tempo_at(tick), last

    assert result.bars == 16
    for new, old in ((0, 12), (3, 15), (6, 2), (15, 11)):
        assert settings(result, new) == settings(piece, old)


def test_a_recording_without_a_click_is_cut_at_its_own_bars(bands):
    piece = Piece(case("offgrid.mid"))
    result = bands.revise(piece, "repeat bars 1-4")
    assert result.seconds - piece.seconds == pytest.approx(16 * 60 / 93, abs=0.2)


def test_some_bars_change_their_tempo_and_key(bands, song):
    result = bands.revise(
        song, "take the verse up a tone and slow the verse down to 80"
    ).performance
    assert [(tick, round(bpm)) for tick, bpm in result.tempos] == [
        (0, 100),
        (4 * BAR, 80),
        (12 * BAR, 100),
    ]
    assert [(tick, str(key)) for tick, key in result.keys] == [
        (4 * BAR, "D major"),
        (12 * BAR, "C major"),
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("louder trumpet", "has no trumpet: it has drums"),
        ("repeat the bridge", r"no bridge.*verse \(bars 5-12\)"),
        ("no drums in bars 19-30", "has 20 bars"),
        ("add drums", "already play"),
        ("replace the piano with a sitar", "no sitar"),
        ("make it major", "already in C major"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(bands, song, words, cause):
    with pytest.raises(MusicError, match=cause):
        bands.revise(song, words)


def test_written_music_takes_what_applies_to_it(tunes):
    jig = Piece(JIG)
    assert tunes.revise(jig, "up a tone").abc == jig.transpose(2).abc
    assert tunes.revise(jig, "4 more bars", seed=0).written_bars == jig.written_bars + 4
    assert instruments_of(tunes.revise(jig, "add drums", seed=0))[-1] == "drums"
    with pytest.raises(MusicError, match="save it as MIDI"):
        tunes.revise(jig, "swing it")


@pytest.mark.parametrize("part", ["bass", "drums"])
def test_four_variations_differ_in_a_third_of_their_notes(bands, song, part):
    takes = bands.variations(4, "infill", song, (5, 8), parts=part, seed=0, check_copying=False)
    pairs = list(combinations(takes, 2))
    assert len(pairs) == 6 and all(difference(*pair, part, range(4, 8)) >= 1 / 3 for pair in pairs)
    assert all(difference(song, take, part, range(4, 8)) >= 0.2 for take in takes)


def test_a_take_that_is_like_another_is_reported(song):
    def with_bass_up(bars):
        performance = band(bars=20)
        bass = next(track for track in performance.tracks if track.name == "Low")
        bass.notes = [n._replace(pitch=n.pitch + 7 * (n.start // BAR in bars)) for n in bass.notes]
        return Piece(performance.to_midi())

    near, far = with_bass_up(range(4, 13)), with_bass_up(range(8, 16))
    assert like_a_take(near, song, [with_bass_up(range(4, 12))]) and not near.report.met
    assert not like_a_take(far, song, [with_bass_up(range(4, 12))])


@pytest.mark.parametrize("edit", ["infill", "extend"])
def test_an_edits_comparative_prompt_is_measured_against_the_old_notes(bands, song, edit):
    arguments, first = ((17, 20), 16) if edit == "infill" else (4, 20)
    counts = []
    for prompt in ("much simpler drums", "busier drums"):
        result = getattr(bands, edit)(song, arguments, prompt, seed=0, check_copying=False)
        counts.append(sum(n.start >= first * BAR for n in result.performance.tracks[3].notes))
        assert result.report["drums density"].met
    assert 2 * counts[0] < counts[1]


def test_restyle_swaps_an_instrument_when_that_is_what_it_is_asked(bands, song):
    result = bands.restyle(song, "replace the piano with guitar", seed=0)
    assert result == bands.revise(song, "replace the piano with guitar")
    assert "piano" not in instruments_of(result)


def test_half_an_instruction_that_cannot_be_done_is_not_met(bands, song):
    report = bands.revise(song, "quieter drums and pan the piano left").report
    assert [(item.name, item.met) for item in report] == [
        ("drums loudness", True),
        ("instruction", False),
    ]


def test_a_part_keeps_its_shape_however_far_it_moves(bands, song):
    low = bands.revise(song, "bass down two octaves")
    old, new = ([n.pitch for n in piece.performance.tracks[2].notes] for piece in (song, low))
    assert new == [pitch - 24 for pitch in old] and "range" in low.report.notes[0]


def test_a_groove_of_sixteenths_swings_those_and_not_its_eighths(bands):
    performance = band(bars=2)
    hat = performance.tracks[3].notes[0]._replace(pitch=42)
    performance.tracks[3].notes = [hat._replace(start=t, end=t + 30) for t in range(0, BAR, 120)]
    hats = bands.revise(Piece(performance.to_midi()), "swing it").performance.tracks[3].notes
    assert {note.start % 480 for note in hats} == {0, 160, 240, 400}


def test_the_command_numbers_its_variations_and_gives_one_where_there_is_one(song, tmp_path):
    source = str(song.save(tmp_path / "in.mid"))
    main(
        [
            "revise",
            source,
            "rewrite the bass",
            "--bars",
            "1-2",
            "-n",
            "2",
            "-o",
            str(tmp_path / "a.mid"),
        ]
    )
    main(["revise", source, "faster", "-n", "2", "-o", str(tmp_path / "b.mid")])
    assert {path.name for path in tmp_path.iterdir()} == {"in.mid", "a-1.mid", "a-2.mid", "b.mid"}


def test_a_line_that_is_extended_stays_a_line(bands, song):
    melody = bands.extend(song, 4, seed=0, check_copying=False).performance.tracks[0]
    assert len({note.start for note in melody.notes}) == len(melody.notes)


@pytest.mark.parametrize("edit", ["accompany", "restyle"])
def test_a_band_has_a_bass_and_chords(bands, edit):
    performance = band(bars=4)
    del performance.tracks[1:]
    result = getattr(bands, edit)(Piece(performance.to_midi()), "as reggae", seed=0)
    roles = {part.role for part in result.plan.parts}
    assert "bass" in roles and len(result.performance.tracks) >= 3


def test_a_chart_is_accompanied_or_given_a_melody(bands):
    chart = Piece.from_bytes(b"| C | G/B | Am | F |")
    backed = bands.accompany(chart, "piano and bass", seed=0).performance.tracks
    lowest = [
        min((n.start, n.pitch) for n in backed[0].notes if n.start > bar * BAR - 50)
        for bar in range(4)
    ]
    assert len(backed) == 2 and [pitch % 12 for _, pitch in lowest] == [0, 11, 9, 5]
    chords, melody = bands.revise(chart, "add a melody", seed=0).performance.tracks
    assert chords == chart.performance.tracks[0] and melody.name == "Flute melody"


def test_a_new_mode_leaves_a_note_at_the_bottom_of_midis_range(bands):
    piece = bands.compose("piano solo in A major", bars=4, seed=0, quantize=True)
    score = symusic.Score.from_midi(piece.transpose(-1).midi)  # A flat, whose third is C
    score.tracks[0].notes.append(symusic.Note(0, 10, 0, 64))
    revised = bands.revise(Piece(score.dumps_midi()), "make it minor", seed=0)
    assert 0 in {note.pitch for note in revised.performance.tracks[0].notes}
