"""The instruments that a prompt refuses."""

import re

from .instruments import PERCUSSION, family
from .prompt_mentions import ANY, MARK, VOCALS, WORD
from .prompt_names import KIT_PIECES, Mention, Options, look_up
from .prompt_words import REFUSAL, Words, precedes

# Refusing one of these refuses its relatives too, unless they are asked for.
_RELATIVES = {
    "piano": ("electric piano",),
    "organ": family("organ"),
    "synth": ("synth bass", "synth strings"),
    "strings": (*family("strings"), "violin", "viola", "cello"),
    **dict.fromkeys(("brass", "horns"), ("trumpet", "trombone", "French horn", "tuba")),
    **dict.fromkeys(("drums", "drum", "drummer"), (PERCUSSION,)),
}
_NO_SINGING = r"\b(?:(?:no|without) (?:any |lead )?(?:singing|singers?|lyrics)|instrumental)\b"
FOR_A_WHILE = (
    r" (?:until|at first|at the (?:start|beginning|end)"
    r"|(?:in|during|for|on) the +(?:\w+ +)?(?:;|first|last|start|beginning|end|half|part))"
)


def take_refusals(text: str, mentions: list[Mention], words: Words) -> tuple[str, list[Mention]]:
    one = rf"(?:(?:any|the|an?|more|other|all|lead) )?{ANY}"
    more = rf"(?:, {one})*,? n?or {one}| ?/ ?{one}| (?:and|&) {one}(?=\s*(?:$|[.;,]|please|out))"
    listed = f"{one}(?:{more})*"
    refusals: list[Mention] = []

    def take(match: re.Match[str]) -> str:
        named = [mentions[int(index)] for index in re.findall(MARK, match[0])]
        # "No cymbals", "no drum fills" and "no drums at first" leave the instrument in the band.
        partly = precedes(rf"{FOR_A_WHILE}| (?:solo|fill|roll|melod|chord)", match)
        for mention in named:
            if partly or mention.name in KIT_PIECES:
                name = mention.name + "s" * mention.plural
                words.unheeded.append(f"no {name} in places" if partly else f"no {name}")
            else:
                refusals.append(mention)
        return ";"

    text = re.sub(
        rf"{REFUSAL} {listed}|\b(?:leave|keep|take|cut) {listed} (?:out|off|away)\b"
        rf"|{ANY}-(?:less|free)\b|{listed} (?:is|are) (?:not allowed|banned|forbidden)",
        take,
        text,
        flags=re.IGNORECASE,
    )
    for match in re.finditer(r"\b(\w+?)(?:less|free)\b", text, re.IGNORECASE):
        refusals += filter(None, [look_up(match[1])])
    # "No heavy drums" neither asks for drums nor refuses them.
    text = re.sub(rf"(?i)\b(?:no|without|not too \w+) (?:{WORD} )?{ANY}", ";", text)
    return text, refusals


def refused_by(refusals: list[Mention], asked: set[str], words: Words) -> Options:
    """`asked` are the instruments that the prompt calls for by their own names."""
    refused: list[str] = []
    for mention in refusals:
        in_passing = mention.name in VOCALS or mention.name == PERCUSSION
        refused += [name for name in mention.options if not (in_passing and name in asked)]
        refused += [name for name in _RELATIVES.get(mention.name, ()) if name not in asked]
    if "choir" not in asked and words.has(_NO_SINGING):
        refused.append("choir")
    return tuple(dict.fromkeys(refused))
