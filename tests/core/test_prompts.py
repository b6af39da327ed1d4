import pytest

from textmusic import MusicError
from textmusic.core.abc_normalize import loose_sheet
from textmusic.core.prompt_reader import read_request
from textmusic.core.request import Request
from textmusic.core.theory import spell


def key(prompt):
    request = read_request(prompt, "midi")
    return " ".join([*([] if request.tonic is None else [spell(request.tonic)]), *request.modes])


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("in the key of D and its meter is 6/8", "D major"),
        ("Note Length-1/8\nKey-Ador\nMeter-6/8", "A dorian"),
        ("a jig in G", "G major"),
        ("a jig in A", "A major"),
        ("a waltz in a minor", "A minor"),
        ("a slow A minor waltz", "A minor"),
        ("A minor, 3/4", "A minor"),
        ("funk in F♯m", "F# minor"),
        ("b flat major march", "Bb major"),
        ("E-flat, slow", "Eb major"),
        ("techno, Am, 128 bpm", "A minor"),
        ("D mix reel", "D mixolydian"),
        ("minor blues in E", "E minor"),
        ("slow blues in E", "E mixolydian"),
        ("in D# major", "Eb major"),
        ("something in a minor key", "minor"),
        ("a dorian tune", "dorian"),
        ("A minor disagreement between friends", ""),
        ("a minor problem", ""),
        ("A major motion picture", ""),
        ("A 20 second intro", ""),
        ("a waltz for D whistle", ""),
        ("I am in a hurry", ""),
        ("R&B in a flat voice", ""),
        ("drop D metal riff", ""),
        ("drop D tuning in B minor", "B minor"),
        ("plan B rock anthem", ""),
        ("G-funk beat", ""),
        ("This piece is in a 7/4 time signature.", ""),
        ("A piano is playing a major and minor chord progression.", ""),
        ("A guitar plays two notes, Ab and Db, in turn.", ""),
        ('a reel called "Lost in C minor"', ""),
    ],
)
def test_keys(prompt, expected):
    assert key(prompt) == expected


@pytest.mark.parametrize(
    ("prompt", "fields"),
    [
        ("six-eight time", {"meters": ((6, 8),)}),
        ("cut time", {"meters": ((2, 2),)}),
        ("a groove in seven", {"meters": ((7, 8),)}),
        ("a slip jig", {"meters": ((9, 8),)}),
        ("open 24/7, slide guitar, a film reel", {"meters": ()}),
        ("my gran hates waltzes and polkas", {"meters": ()}),
        ("a polka dot dress, an angry rant, a slide in the park", {"meters": ()}),
        ("a Kerry slide", {"meters": ((12, 8), (6, 8))}),
        ("for 3-4 year olds, 1-2-3-4", {"meters": ()}),
        ("four on the floor in 6/8", {"meters": ((6, 8),)}),
        ("pop song, 3 minutes", {"meters": (), "seconds": 180}),
        ("90s house, 00s pop, 808s, 1985", {"tempo": None, "seconds": None}),
        ("a mid-tempo two chord vamp", {"tempo": (88, 120), "tempo_implied": True}),
        ("The tempo is slow, with a fast melody.", {"tempo": (50, 88)}),
        ("trap with fast hi-hats", {"tempo": None}),
        ("slow, then fast", {"tempo": None}),
        ("16 bars, 30 seconds", {"bars": 16, "tempo": (128, 128), "meters": ((4, 4),)}),
        ("a 30 second waltz of 16 bars", {"bars": 16, "tempo": (96, 96), "seconds": None}),
        ("a 20 second podcast intro", {"seconds": 20, "sections": ()}),
        ("3 minutes, with a 10 second intro", {"seconds": 180, "unheeded": ("10 second",)}),
        ("It starts with 6 seconds of silence.", {"seconds": None}),
        ("funk with a 2 bar riff", {"bars": None}),
        (
            "female vocals, reverb and vinyl crackle, no autotune, slows down",
            {"unheeded": ("female vocals", "reverb", "vinyl crackle", "slows down")},
        ),
        ("a singing melody, swung and sparse", {"unheeded": ()}),
        ("97 BPM", {"tempo": (97, 97)}),
        ("a hundred and twenty beats per minute", {"tempo": (120, 120)}),
        ("dotted quarter = 60", {"tempo": (60, 60), "beat": 1.5}),
        ("slow, at 104", {"tempo": (104, 104)}),
        ("house 124 in A minor", {"tempo": (124, 124)}),
        ("Psalm 100, for my dad who is 80", {"tempo": None}),
        ("keep the piano out of it", {"refused": ("piano", "electric piano")}),
        (
            "My guitar broke! Just elec piano.",
            {"instruments": (("electric piano",),), "more_instruments": False},
        ),
        ("andante", {"tempo": (76, 108)}),
        ("a song about a fast car", {"tempo": None}),
        ("thirty-two bars", {"bars": 32}),
        ("24 bars in 4-bar phrases", {"bars": 24}),
        ("1:30", {"seconds": 90}),
        ("80s pop, half a minute", {"seconds": 30}),
        ("form A-A-B-A", {"form": "AABA", "chords": ()}),
        ("an ABC tune like ABBA", {"form": None}),
        ("solo piano", {"instruments": (("piano",),), "more_instruments": False}),
        ("a piano ballad", {"instruments": (("piano",),), "more_instruments": True}),
        ("drum and bass", {"instruments": ()}),
        (
            "Rhodes and fiddle, no drums or flute",
            {
                "instruments": (("electric piano",), ("violin",)),
                "refused": ("drums", "percussion", "flute"),
            },
        ),
        (
            "no drums, piano and cello",
            {"instruments": (("piano",), ("cello",)), "refused": ("drums", "percussion")},
        ),
        ("between G3 and E5", {"pitch_range": (55, 76)}),
    ],
)
def test_statements(prompt, fields):
    request = read_request(prompt, "midi")
    assert {name: getattr(request, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("prompt", "bars"),
    [
        ("chords Am F C G", ["Am", "F", "C", "G"]),
        ("C G/B Am F", ["C", "G/B", "Am", "F"]),
        ("Cmaj7 Am9 Dm9 G13", ["Cmaj7", "Am9", "Dm9", "G13"]),
        ("C6/9 A7(b9) Dm11 G7alt", ["C6/9", "A7(b9)", "Dm11", "G7alt"]),
        ("Dm7 G7 | Cmaj7 |", ["Dm7 G7", "Cmaj7"]),
        ("ii7-V7-I in Bb", ["", "", "", "", "Cm7", "F7", "Bb", "Bb"]),
        ("i - VI - III - VII in E minor", ["Em", "C", "G", "D"]),
        ("12-bar blues in A", ["A7"] * 4 + ["D7"] * 2 + ["A7"] * 2 + ["E7", "D7", "A7", "A7"]),
    ],
)
def test_progressions(prompt, bars):
    request = read_request(prompt, "abc")
    assert [
        " ".join(map(str, request.chords_in(n, request.tonic))) for n in range(len(request.chords))
    ] == bars


def test_moods_and_genres_stay_with_the_model():
    assert read_request("a dreamy, lively soul song about the sea", "midi") == Request()


def test_an_option_wins_over_the_prompt():
    request = read_request(
        "a jig in D or in G major, 90 bpm, 16 bars, solo piano",
        "midi",
        key="f minor",
        meter="5/4",
        tempo=97,
        bars=3,
        instruments="tuba",
    )
    assert (
        request.tonic,
        request.modes,
        request.meters,
        request.tempo,
        request.bars,
        request.instruments,
    ) == (-1, ("minor",), ((5, 4),), (97, 97), 3, (("tuba",),))


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        ("in D major, in F minor", {}, "D major and F minor"),
        ("in 3/4 and in 4/4", {}, "3/4 and 4/4"),
        ("piano, no piano", {}, "asks for and refuses piano"),
        ("with chords, no chords", {}, "asks for and refuses chords"),
        ("8 bars, 3 minutes, 120 bpm", {}, "8 bars do not last 180 seconds at 120 BPM"),
        ("8 bars, 3 minutes", {}, "at any tempo"),
        ("32 bars: 8 bar intro, 16 bar verse, 16 bar chorus", {}, "take 40 bars"),
        ("0 bar intro, 8 bar verse", {}, "at least 1 bar"),
        ("verse, " * 100, {}, "more than 64 sections"),
        ("", {"loop": "yes"}, "True or False"),
        ("9000 bpm", {}, "tempo"),
        ("99999 bars", {}, "length"),
        ("AABB, 30 bars", {}, "30 bars do not divide"),
        ("in 17/16", {}, "17/16"),
        ("", {"key": "H"}, "'H' is not a key"),
        ("", {"instruments": "kazoo"}, "no instrument 'kazoo'"),
        ("la " * 2000, {}, "limit"),
    ],
)
def test_impossible_requests_are_named(prompt, options, message):
    with pytest.raises(MusicError, match=message):
        read_request(prompt, "midi", **options)


@pytest.mark.parametrize(
    ("form", "bars", "sizes"),
    [("AABB", 32, [8, 8]), ("AAB", 16, [4, 8]), ("AAB", 32, [8, 16]), ("ABBCCDE", 44, None)],
)
def test_a_tunes_strains_may_differ_in_length(tunes, form, bars, sizes):
    piece = tunes.compose(f"a reel, {bars} bars, in {form} form", seed=0)
    sections = loose_sheet(piece.tune).sections
    assert piece.bars == bars
    assert sizes is None or [len(s.body + (s.endings or [[]])[0]) for s in sections] == sizes


@pytest.mark.parametrize(
    ("prompt", "players"),
    [
        ("smoky jazz trio", {"piano", "upright bass", "drums"}),
        ("a jazz trio, no drums", {"piano", "upright bass"}),
        ("brass band with drums", {"trumpet", "French horn", "trombone", "tuba", "drums"}),
        ("a jazz trio with vibraphone", {"vibraphone"}),
    ],
)
def test_an_ensembles_name_stands_for_its_players(prompt, players):
    assert {options[0] for options in read_request(prompt, "midi").instruments} == players
