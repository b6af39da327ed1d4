import pytest

from benchmarks.plans import song_judges as judge
from benchmarks.plans.song_features import form_features, melody_features

from .bands import band, every

BEAT_BAR = "0:36 12:38 24:36 36:38"


def chords(*roots):
    return [f"0:{root}+{root + 4}+{root + 7}/48" for root in roots]


VERSE = chords(60, 65, 67, 60, 62, 65, 67, 67)
CHORUS = chords(63, 68, 70, 63, 61, 66, 70, 70)
BRIDGE = chords(64, 69, 71, 64, 59, 57, 71, 69)


@pytest.mark.parametrize(
    "bars, returns, stuck",
    [
        (VERSE + CHORUS + VERSE + CHORUS, True, False),
        (VERSE + VERSE + VERSE + VERSE, False, False),
        (VERSE + CHORUS + BRIDGE + VERSE[::-1], False, False),
        (VERSE + VERSE[:4] * 8, False, True),
        (VERSE, False, False),
    ],
)
def test_a_section_returns_only_after_other_music(bars, returns, stuck):
    likeness = judge.harmony_likeness(band({"piano": bars}))
    assert judge.section_returns(likeness) == returns
    assert judge.is_stuck(likeness) == stuck


def test_semitones_count_only_together_and_after_the_opening():
    clash, in_turn = "0:60+61+64/48", "0:60/24 24:61/24"
    assert judge.semitone_share(band({"piano": [clash] * 8 + [in_turn, *chords(60)]})) == 0
    assert judge.semitone_share(band({"piano": [*VERSE, clash]})) == pytest.approx(1 / 3)


def test_drum_bars_four_apart():
    assert judge.drum_likeness(band({"drums": [BEAT_BAR] * 4 + ["0:36 12:38"] * 4})) == 0.5
    assert judge.drum_likeness(band({"piano": VERSE})) is None


def test_sections_are_read_from_markers():
    parts = {"piano": VERSE, "drums": [""] * 3 + [BEAT_BAR] * 5}
    lifting = band(parts, markers=[(0, "Verse 1"), (3, "Chorus")])
    assert judge.sections(lifting) == [("verse", range(3)), ("chorus", range(3, 8))]
    assert judge.chorus_is_fuller(lifting)
    assert not judge.chorus_is_fuller(band(parts, markers=[(0, "Chorus"), (3, "Verse")]))
    assert not judge.chorus_is_fuller(band(parts, markers=[(3, "Verse"), (5, "Chorus")]))
    assert not judge.chorus_is_fuller(band(parts))


def test_the_last_bar():
    full = band({"piano": VERSE, "drums": [BEAT_BAR] * 8})
    thin = band({"piano": VERSE, "drums": [BEAT_BAR] * 7})
    assert judge.ends_with_rhythm_section(full) and judge.keeps_going(full)
    assert judge.ends_with_rhythm_section(thin) is False and not judge.keeps_going(thin)
    assert judge.ends_with_rhythm_section(band({"piano": VERSE})) is None


def test_features_see_repeats_and_are_the_same_set_for_any_piece():
    tune = [every(12, 72, 74, 76, 74), every(24, 77, 79)] * 16
    song, drums = band({"piano": (VERSE + CHORUS) * 2, "flute": tune}), band({"drums": [BEAT_BAR]})
    form, melody = form_features(song), melody_features(song)
    assert form["harmony alike, 16 bars apart"] == pytest.approx(1)
    assert form["harmony alike, 8 bars apart"] < 0.5
    assert (melody["notes alike, 2 bars apart"], melody["notes alike, 1 bars apart"]) == (1, 0)
    assert (melody["range"], melody["notes a bar"]) == (7, 3)
    assert list(form_features(drums)) == list(form) and list(melody_features(drums)) == list(melody)
