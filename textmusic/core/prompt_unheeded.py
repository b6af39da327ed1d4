"""Musical words that notes on General MIDI instruments cannot answer."""

import re

from .prompt_words import Words, any_of, is_refused

_SINGING = (
    r"(?:(?:fe)?male |lead )?(?:vocals?|vocalists?|singers?|voices?(?![ -](?:leading|over))|vox)"
    r"|singing(?! (?:melod|line|tone|lead|bowl))|sung|lyrics|rapp(?:ing|ers?)"
)
TUNING = (
    r"(?-i:(?:[Dd]rop(?:ped)?|[Oo]pen)[ -][A-G][#b]?|[Dd]rop [b-g]#?)(?! m[ai])(?: tuning)?|dadgad"
    r"|(?:(?-i:[A-G][#b]?)|standard|alternate|open) tuning|(?:de|down-?)tuned|out of tune"
    r"|microton\w+|quarter[ -]tones?|just intonation|4\d\d ?hz"
)
_SPEECH = r"spoken word|speech|narrat\w+|talking|whisper(?:s|ing)|humming|beatbox\w*|auto-?tuned?"
_PRODUCTION = (
    r"reverb\w*|echo(?:es|ing|ey)?|delay|side-?chain\w*|compress(?:ed|ion|or)|EQ|mastered"
    r"|(?:low|high)[ -]pass|filter(?:ed|s| sweeps?)?|phaser|flanger|wah(?:[ -]wah)?|vocoder"
    r"|chorus (?:effect|pedal)|bit-?crush\w*|saturat\w+|pann(?:ed|ing)|stereo|mono|reversed"
    r"|(?:vinyl )?crackl\w+|(?:tape )?hiss|white noise|(?:low|poor|bad)[ -](?:audio )?quality"
)
_SOUND_EFFECTS = (
    r"sound effects?|sfx|foley|field recordings?|risers?|scratch(?:es|ing)|applause|birdsong"
    r"|(?:rain|water|wind|ocean|nature|bird|crowd|traffic|city) (?:sounds?|noises?)"
    r"|sounds? of (?:the )?(?:rain|water|wind|waves|birds|thunder)|chirping|gunshots?|sirens?"
)
_TECHNIQUES = (
    r"(?:pitch|string|note)[ -]bend\w*|bends|glissand\w+|portamento|vibrato|whammy(?: bar)?"
    r"|tremolo (?:arm|bar|effect)|dive ?bombs?|(?:pinch )?harmonics|feedback|bottleneck"
    r"|slide(?= guitar)|flutter[ -]tongu\w+|col legno|sul ponticello|wobbl\w+"
)
_TEMPO_CHANGES = (
    r"accel(?:erando|erat\w+)|rit(?:ardando|enuto)|rall(?:entando)?|rubato|fermatas?"
    r"|speed(?:s|ing) up|slow(?:s|ing) down|(?:gets?|getting) (?:faster|slower)"
    r"|(?:tempo|key|meter) changes?|chang\w+ (?:of |in )?(?:tempo|key)|modulations?"
)
_SECTION = r"(?:pre-?)?chorus|verse|bridge|drop|solo|break"
# Where something happens. A plan can hold it, and a prompt cannot.
_PLACING = (
    r"(?:comes?|coming|kicks?) in(?= at| on| after| later| for|\s*(?:$|[,.;]))|drops? out"
    r"|(?:enters?|joins?(?: in)?) (?:at|on|after|later)"
    rf"|(?:start|begin|open)(?:s|ing)? (?:with|on) (?:just|only|solo|the (?:{_SECTION}))"
    rf"|(?:after|before) the (?:\w+ )?(?:{_SECTION})|(?:double|half[ -]time|quiet) (?:{_SECTION})"
)
_UNHEEDED = any_of(
    _SINGING, TUNING, _SPEECH, _PRODUCTION, _SOUND_EFFECTS, _TECHNIQUES, _TEMPO_CHANGES, _PLACING
)


def read_unheeded(words: Words) -> list[str]:
    """The words stay in the text. What is refused is left out: "no reverb" is met."""
    matches = re.finditer(_UNHEEDED, words.text, re.IGNORECASE)
    return [match[0] for match in matches if not is_refused(match)]
