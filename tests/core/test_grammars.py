"""Whatever the scores, a grammar gives a valid piece that meets its request."""

from dataclasses import replace
from random import Random

import pytest

from tests.samples import JIG, Noise, band
from textmusic import MusicError, Piece
from textmusic.core.abc_encoding import SheetTokens, sheet_tokens
from textmusic.core.abc_grammar import TuneGrammar
from textmusic.core.abc_normalize import normalize
from textmusic.core.abc_notation import sheet_text
from textmusic.core.abc_reader import read_tune
from textmusic.core.formats import FORMATS
from textmusic.core.grammar import Header
from textmusic.core.midi_encoding import Window, decode_song
from textmusic.core.midi_loops import LONGEST_BAR_RUN, bar_runs
from textmusic.core.midi_song import Song
from textmusic.core.prompt_reader import read_request
from textmusic.core.sampling import Sampling
from textmusic.core.theory import METERS, Meter
from textmusic.evaluation.referees import abc_faults
from textmusic.pieces.arrangement import Arrangement
from textmusic.pieces.measure import measure

TUNE_PROMPTS = [
    "12 bars",
    "a jig in F# dorian, 16 bars",
    "lead sheet, 9 bars",
    "a waltz for D whistle, 8 bars",
    "a reel for tuba in Gb, 5 bars",
    "7/8, 20 seconds, 97 bpm",
    "chords: Am F | C/E G7, 10 bars",
    "minor 12-bar blues in C",
    "1 bar",
    "3 bars",
]
SONG_PROMPTS = [
    "4 bars",
    "97 BPM, 3/4, F minor, 6 bars",
    "trumpet, guitar, bass, drums, no piano, 3 bars",
    "drums only, 7/8, 1 bar",
    "two guitars and a D whistle, 5 seconds",
    "no drums, AABA, 8 bars",
]


def write(composer, prompt, seed, budget=None):
    model = composer.model
    request = read_request(prompt, model.music_format)
    grammar = model.grammar(request)
    grammar.budget = budget or grammar.budget
    made = Noise(len(model.vocabulary), seed).write(grammar, Sampling(temperature=2, top_p=1), seed)
    piece = Piece(FORMATS[model.music_format].render(made))
    piece = Arrangement.from_song(made) if isinstance(made, Song) else piece
    decoded = FORMATS[model.music_format].decode(model.vocabulary, grammar.output)
    assert FORMATS[model.music_format].render(decoded) == piece.content
    return (
        piece,
        [item for item in measure(piece, request) if not item.met and item.name != "heard key"],
        grammar,
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("prompt", TUNE_PROMPTS)
def test_noise_is_a_valid_tune(tunes, prompt, seed):
    piece, unmet, _ = write(tunes, prompt, seed)
    assert (abc_faults(piece.abc), unmet) == ([], [])


@pytest.mark.parametrize("meter", METERS)
def test_every_meter(tunes, bands, meter):
    for composer in (tunes, bands):
        assert write(composer, f"2 bars in {meter}", meter.beats)[1] == []


@pytest.mark.parametrize("seed", range(25))
def test_a_tune_closes_within_its_budget(tunes, seed):
    budget = Random(seed).randint(330, 700)
    piece, _, grammar = write(tunes, "", seed, budget)
    assert len(grammar.output) <= budget
    assert not abc_faults(piece.abc)


def test_a_budget_that_is_too_small_is_named(tunes):
    with pytest.raises(MusicError, match="budget"):
        write(tunes, "32 bars", 0, budget=100)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("prompt", SONG_PROMPTS)
def test_noise_is_a_valid_arrangement(bands, prompt, seed):
    piece, unmet, _ = write(bands, prompt, seed)
    assert unmet == []
    assert all(track.notes for track in piece.performance.tracks)


@pytest.mark.parametrize("seed", range(4))
def test_an_arrangement_closes_within_its_budget(bands, seed):
    piece, _, grammar = write(bands, "piano, bass and drums, 8 bars", seed, budget=260)
    assert len(grammar.output) <= 260 and piece.bars == 8


def test_the_bass_plays_the_roots_of_given_chords(bands):
    vocabulary = bands.model.vocabulary
    eager = Noise(len(vocabulary), 0, bias=0)
    eager.bias[[vocabulary.ids["position", 0], vocabulary.ids["lead", None]]] = 20
    grammar = bands.model.grammar(
        read_request("solo bass in 4/4, 8 bars, chords Eb Cm Ab Bb7", "midi")
    )
    song = eager.write(grammar, Sampling(), 0)
    assert [bar.phrases[0][1] % 12 for bar in song.bars] == [3, 0, 8, 10] * 2


def test_the_context_slides(bands):
    longest = []

    class Watching(Noise):
        def logits(self, contexts):
            longest.append(len(contexts[0]))
            return super().logits(contexts)

    grammar = bands.model.grammar(read_request("piano, bass and drums, 150 bars", "midi"))
    song = Watching(len(grammar.vocabulary), 0, bias=0).write(grammar, Sampling(), 0)
    assert len(song.bars) == 150 and len(grammar.output) > 3 * grammar.context_size
    assert max(longest) < 1.1 * grammar.context_size


@pytest.mark.parametrize("guard", [True, False])
def test_the_guard_breaks_loops_and_lets_drums_repeat(bands, guard):
    vocabulary = bands.model.vocabulary
    stuck = Noise(len(vocabulary), 1, bias=0)
    stuck.bias[vocabulary.ids["repeat", 1]] = 50
    request = read_request("piano, bass and drums in 4/4, 12 bars", "midi")
    grammar = bands.model.grammar(replace(request, holds_to_plan=False))
    grammar.guard = guard
    song = stuck.write(grammar, Sampling(), 1)
    assert len({bar.phrases[0] for bar in song.bars[6:]}) == 1
    assert (max(bar_runs(song)) <= LONGEST_BAR_RUN) == guard


def test_a_tune_survives_its_tokens(tunes):
    vocabulary = tunes.model.vocabulary
    ids = vocabulary.encode(vocabulary.known(sheet_tokens(normalize(read_tune(JIG)))))
    again = Piece(sheet_text(TuneGrammar(vocabulary, replaying=True).replay(ids)))
    assert again.performance.tracks == Piece(JIG).performance.tracks
    with pytest.raises(MusicError, match="grammar"):
        TuneGrammar(vocabulary, replaying=True).replay(ids[:-2] + ids[-1:])


def test_bodies_do_not_depend_on_the_key():
    body = "GABc d2B2 | c2A2 B2G2 |" * 4
    in_g = SheetTokens(normalize(read_tune(f"X:1\nM:4/4\nL:1/8\nK:G\n{body}")))
    in_g_flat = SheetTokens(normalize(read_tune(f"X:1\nM:4/4\nL:1/8\nK:Gb\n{body}")))
    assert in_g.composed() == in_g_flat.composed()


@pytest.mark.parametrize("meters", [None, [Meter(5, 8), Meter(7, 8), Meter(2, 2), Meter(9, 8)]])
def test_a_song_survives_its_tokens(bands, meters):
    original = band(bars=12, meters=meters)
    song, vocabulary = Piece(original.to_midi()).heard.song, bands.model.vocabulary
    key = song.bars[0].key
    window = Window(vocabulary, song, key, mixed=bool(meters))
    ids = [
        *window.header(Header(key, song.bars[0].meter, 100), "compose", "opening"),
        vocabulary.ids["body", None],
    ]
    ids += [token for index in range(len(song.bars)) for token in window.bar(index, 0)]
    assert any(vocabulary.tokens[token][0] == "repeat" for token in ids)
    decoded = decode_song(vocabulary, ids)
    assert decoded == song
    again = Piece(decoded.perform().to_midi()).performance
    assert again.bar_lines() == original.bar_lines()
    onsets = [
        sorted((n.start, n.pitch) for t in each.tracks for n in t.notes)
        for each in (again, original)
    ]
    assert onsets[0] == onsets[1]
