"""Whether a prompt wants its notes right on the grid."""

import re

from .prompt_words import any_of, is_refused

_QUANTIZED = any_of(r"quanti[sz]ed|on the grid")
_PLAYED = any_of(r"unquanti[sz]ed|humani[sz]ed|off the grid")
# Programmed music. A band's instruments show most of it, but not a lone beat or piano house.
_SEQUENCED = any_of(
    r"electronica?|electro(?:pop)?|edm|idm|techno|(?:psy)?trance|rave|dubstep|hardstyle|gabber",
    r"(?:deep|tech|acid|piano|progressive|tropical|future|french|chicago|classic|90s) house",
    r"house(?= (?:music|track|beat|groove|loop|anthem|drums))|^house",
    r"drum (?:and|n|'n'|&) bass|dnb|d&b|breakbeat|breakcore|uk garage|future bass|eurodance",
    r"synth ?(?:wave|pop)|synth-pop|retrowave|vaporwave|hyperpop|chiptune|(?:8|16)[ -]?bit",
    r"trap|drill|phonk|drum machine|808s?|sequenced|programmed",
)


def read_quantize(prompt: str) -> bool | None:
    """None leaves it to the band's style."""
    for pattern, meaning in ((_QUANTIZED, True), (_PLAYED, False)):
        if match := re.search(pattern, prompt, re.IGNORECASE):
            return meaning != is_refused(match)
    named = re.finditer(_SEQUENCED, prompt, re.IGNORECASE)
    return True if any(not is_refused(match) for match in named) else None
