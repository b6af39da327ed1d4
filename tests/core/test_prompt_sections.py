import pytest

from textmusic.core.prompt_reader import read_request


def layout(request):
    def shown(section):
        chords = [str(chord) for bar in section.chords for chord in bar]
        return " ".join([section.name, *filter(None, [str(section.bars or ""), *chords])])

    return ", ".join(map(shown, request.sections))


@pytest.mark.parametrize(
    ("prompt", "sections", "bars"),
    [
        ("8 bar intro, 16 bar verse, 8 bar chorus", "intro 8, verse 16, chorus 8", 32),
        ("intro - verse - chorus - verse - chorus", "intro, verse, chorus, verse, chorus", None),
        ("[Verse] [Hook] [Middle Eight] [Coda]", "verse, chorus, bridge, outro", None),
        ("edm: build-up, drop, breakdown, drop", "pre-chorus, chorus, break, chorus", None),
        (
            "verse (16 bars), chorus (8 bars) x2, guitar solo 8 bars",
            "verse 16, chorus 8, chorus 8, solo 8",
            40,
        ),
        (
            "verse 1, chorus, verse 2, chorus. The verse is 16 bars, the chorus goes F G C",
            "verse 16, chorus F G C, verse 16, chorus F G C",
            None,
        ),
    ],
)
def test_a_piece_laid_out_in_order(prompt, sections, bars):
    request = read_request(prompt, "midi")
    assert (layout(request), request.sections_exact, request.bars) == (sections, True, bars)


@pytest.mark.parametrize(
    ("prompt", "sections"),
    [
        ("with an intro, verses, choruses and a bridge", "intro, verse, chorus, bridge"),
        ("pop song with an 8-bar bridge", "bridge 8"),
        ("3 minutes, 16 bar verse, 8 bar chorus", "verse 16, chorus 8"),
        ("two verses and a chorus", "verse, verse, chorus"),
        ("synth pop that builds to a big last chorus", "chorus"),
        ("rock song with a guitar solo", "solo"),
        ("the chorus goes F G Am C", "chorus F G Am C"),
        ("Am F C in the verse and F G C in the chorus", "verse Am F C, chorus F G C"),
        ("in D, verse: D G, chorus: IV V I", "verse D G, chorus G A D"),
        ("solo piano with a catchy hook", ""),
        ("one drop reggae, guitar with chorus and reverb", ""),
        ("a podcast intro", ""),
        ("walking over the bridge", ""),
        ("a pop song with no intro", ""),
    ],
)
def test_sections_that_are_only_named(prompt, sections):
    request = read_request(prompt, "midi")
    assert (layout(request), request.sections_exact) == (sections, False)
    assert (request.bars, request.chords) == (None, ())


def test_a_section_by_itself_is_the_whole_length():
    request = read_request("an 8-bar bridge", "midi")
    assert (layout(request), request.bars) == ("bridge 8", 8)


def test_a_length_option_wins_over_the_sections_lengths():
    request = read_request("8 bar intro, 16 bar verse, 8 bar chorus", "midi", bars=12)
    assert (layout(request), request.bars) == ("intro, verse, chorus", 12)


@pytest.mark.parametrize(
    ("prompt", "option", "loop"),
    [
        ("boss fight loop", None, True),
        ("seamless ambient", None, True),
        ("boss fight", True, True),
        ("boss fight loop", False, False),
        ("a jingle, not a loop", None, False),
        ("hip hop with a piano loop", None, False),
        ("a crash at the end of the loop", None, False),
    ],
)
def test_loops(prompt, option, loop):
    assert read_request(prompt, "midi", loop=option).loop is loop


def test_a_tune_says_that_it_has_no_sections_or_loop():
    request = read_request("8 bar verse, 8 bar chorus, loopable", "abc")
    assert (request.sections, request.loop, request.bars) == ((), False, 16)
    assert (request.unheeded, request.unmet[0][0]) == (("verse", "chorus"), "a loop")


@pytest.mark.parametrize(
    ("prompt", "sections", "bars"),
    [
        (
            "A section 8 bars: Dm Bb F C, B section 4 bars: Gm Dm A7, AABA, jazz trio",
            "theme 8 Dm Bb F C, theme 8 Dm Bb F C, theme 4 Gm Dm A7, theme 8 Dm Bb F C",
            28,
        ),
        ("part A: C F G. part B: Am Em F", "theme C F G, theme Am Em F", None),
        ("verse, chorus, post-chorus, verse, tag. pop", "verse, chorus, break, verse, outro", None),
        ("intro, verse, vamp, chorus, verse", "intro, verse, chorus, verse", None),
        ("boss battle with a 4 bar intro then a 16 bar loop", "intro 4, theme 16", 20),
    ],
)
def test_letters_loops_and_rarer_names_are_laid_out(prompt, sections, bars):
    test_a_piece_laid_out_in_order(prompt, sections, bars)


@pytest.mark.parametrize(
    ("prompt", "sections", "listed"),
    [
        ("rock with a solo after the second chorus", "solo, chorus", "after the second chorus"),
        ("verse chorus verse, drums come in at the end", "verse, chorus, verse", "come in"),
        ("pop song with a final double chorus", "chorus", "double chorus"),
    ],
)
def test_where_something_happens_is_listed_as_unheeded(prompt, sections, listed):
    request = read_request(prompt, "midi")
    assert (layout(request), request.unheeded) == (sections, (listed,))


def test_a_key_for_each_section_is_a_change_that_is_not_met():
    request = read_request("verse in A minor, chorus in C major, synthwave", "midi")
    assert layout(request) == "verse, chorus" and "C major" in request.unmet[0][0]
