"""Where a prompt mentions instruments, by any of their everyday names."""

import re
from typing import NamedTuple

from .instruments import DRUMS, INSTRUMENTS, PERCUSSION, family
from .prompt_words import any_of

Options = tuple[str, ...]

ELECTRIC_GUITARS = ("jazz guitar", "clean guitar", "overdriven guitar", "distorted guitar")
WOODWINDS = ("flute", "clarinet", "oboe", "bassoon")

_PLAYERS = {
    "bassist": "bass",
    "cellist": "cello",
    "clarinetist": "clarinet",
    "drummer": "drums",
    "fiddler": "fiddle",
    "flautist": "flute",
    "flutist": "flute",
    "guitarist": "guitar",
    "harpist": "harp",
    "keyboardist": "keyboard",
    "organist": "organ",
    "percussionist": "percussion",
    "pianist": "piano",
    "saxophonist": "sax",
    "trumpeter": "trumpet",
    "violinist": "violin",
}
_KIT = "kick,kick drum,bass drum,snare,snare drum,hi hat,hihat,high hat,hats,cymbal,toms,rimshot"
KIT_PIECES = frozenset(_KIT.split(","))

_NAMES: dict[str, Options] = {
    name.lower().replace("-", " "): (row.name,)
    for row in INSTRUMENTS.values()
    for name in (row.name, *row.aliases)
}
for _names, _options in {
    "bass": family("bass"),
    "guitar,rhythm guitar,lead guitar": family("guitar"),
    "electric guitar": ELECTRIC_GUITARS,
    "distorted electric guitar,fuzzy guitar": ("distorted guitar",),
    "overdriven electric guitar": ("overdriven guitar",),
    "keys": ("piano", "electric piano", "organ"),
    "keyboard": ("piano", "electric piano", "organ", *family("synth")),
    "sax,saxophone,soprano sax,baritone sax,bari sax": family("sax"),
    "tenor": ("tenor sax",),
    "alto": ("alto sax",),
    "synth,synthesizer,synthesiser": family("synth"),
    "string pad": ("synth pad",),
    "string orchestra,orchestral strings": ("strings",),
    "acoustic,steel string,steel string acoustic guitar": ("acoustic guitar",),
    "saw lead,square lead": ("synth lead",),
    "vox,vocal": ("choir",),
    "horn": ("French horn",),
    "808,808 bass,acid bass,moog bass,reese bass,sub bass": ("synth bass",),
    "upright,stand up bass,standup bass,bass fiddle": ("upright bass",),
    "upright piano": ("piano",),
    "ep,wurli,wurly,epiano": ("electric piano",),
    "nylon string,nylon,flamenco guitar": ("nylon guitar",),
    f"kit,drumkit,drumset,drumming,breakbeat,brushes,bodhran,bodhrán,{_KIT}": (DRUMS,),
    "conga,bongo,cowbell,clave,timbales,maraca,guiro,güiro,cabasa,agogo": (PERCUSSION,),
    "woodblock,wood block,hand drum,djembe,cajon,cajón,tabla,darbuka,castanet": (PERCUSSION,),
    "percussion": (PERCUSSION, DRUMS),
    "bell,tubular bell": ("bells",),
    "steeldrum": ("steel drums",),
    "woodwind": WOODWINDS,
    "bass clarinet": ("clarinet",),
    "bass trombone": ("trombone",),
    "whistle,tin whistle,penny whistle,pennywhistle,fife,bansuri": ("flute",),
    # The model has none of these.
    "mandolin,ukulele,ukelele,bagpipe,highland pipes,uilleann pipes,sitar,theremin,kazoo": (),
    "bouzouki,oud,didgeridoo,koto,erhu,guzheng,shamisen,balalaika,hurdy gurdy,lute,zither": (),
    "glass harp,gamelan": (),
    "dulcimer,duduk,shofar,handpan,hand pan,gong,pedal steel,lap steel,steel guitar,turntable": (),
}.items():
    _NAMES |= dict.fromkeys(_names.split(","), _options)
_NAMES |= {player: _NAMES[name] for player, name in _PLAYERS.items()}
_NAMES |= {f"{name}line": options for name, options in _NAMES.items() if name.endswith("bass")}
_LONGEST_NAME = max(len(name.split()) for name in _NAMES)

_SHORT_FORMS = {
    r"\b(?:elec\.? ?|el\.? ?|e\. ?|e-)(?=piano|pno|guitar|gtr|bass)": "electric ",
    r"\b(?:ac|acoust)\.? (?=guitar|gtr|bass)": "acoustic ",
    r"\b(?:dist\.?|distortion) (?=guitar|gtr)": "distorted ",
    r"\bgtr": "guitar",
    r"\bpno\b": "piano",
    r"\bdrum(?=groove|beat|roll|line\b)": "drum ",
    r"\bbass drums\b": "bass, drums",
    r"\bbass lines?\b": "bassline",
    r"\b(acoustic|electric) (?:rhythm|lead|solo|(?:12|6)[ -]string) (?=guitar)": r"\1 ",
    r"\b((?:clean|distorted) electric)(?=,| and | \+|$)": r"\1 guitar",
    r"\b(lead|rhythm|acoustic|electric) (?:and|&) (lead|rhythm|acoustic|electric) guitars?": (
        r"\1 guitar and \2 guitar"
    ),
    r"\bstring(?= (?:melod|harmon|arrang|line|part|stab|swell|ostinat))": "strings",
}
# Set phrases in which a name is no instrument.
_IDIOMS = any_of(
    r"drum ?(?:and|&|'?n'?) ?bass(?! (?:only|guitar))|synth[ -]?(?:pop|wave)|drop the bass",
    r"piano roll|(?:guitar|piano) chord (?:symbols|names)|size \w+|(?:launch|lily|bachelor) ?pad",
    r"bass (?:clef|notes?|register|range|frequenc\w+|strings?|fishing)",
    r"(?:sea|striped|alberti|figured|left[ -]hand|in the) bass",
    r"no strings attached|(?:heart|open|purse|apron|pulling|pulls the|nylon|steel) ?strings",
    r"plucked strings",
    r"(?:wedding|alarm|door|school|sleigh) bells?|bells and whistles|(?:car|fog|air) horns?",
    r"bold as brass|brass tacks|top brass|(?:second|fit as a) fiddle|harp on|drum up|oil drums",
    r"kicks? (?:in|off|it|back|ass|out)|(?:a|real) kick to|(?:party|top|cowboy) hats|tom's",
    r"(?:train|factory|final|wolf|slide) whistle|champagne flutes?|organ (?:don|transplant)\w+",
    r"(?:his|her|my|your|their) own trumpet",
    r"(?:computer|typing on a|tape|voice) (?:keyboard|recorder)",
)


class Mention(NamedTuple):
    name: str  # as the table has it
    options: Options  # the instruments that would do; none, if the model lacks it
    plural: bool

    @property
    def is_player(self) -> bool:
        return self.name in _PLAYERS

    @property
    def is_detail(self) -> bool:
        """Whether it says what is played, where a list of the band would say who plays."""
        return self.name in KIT_PIECES or self.name.endswith(("line", "drumming", "beat", "808"))


def look_up(name: str) -> Mention | None:
    name = name.lower().replace("-", " ")
    for singular in (name, name.removesuffix("s"), name.removesuffix("es")):
        if singular in _NAMES:
            return Mention(singular, _NAMES[singular], singular != name)
    return None


def _compound(first: Mention, second: Mention) -> Mention | None:
    """The one instrument that two names in a row make, as in "organ keys" and "synth bells"."""
    if shared := tuple(option for option in first.options if option in second.options):
        return Mention(first.name, shared, second.plural)
    if first.name in ("synth", "synthesizer", "synthesiser", "808") and second.name != "keys":
        return second
    is_part_of_it = {
        "guitar": "bass" in first.name or not first.options,
        "strings": "guitar" in first.name or first.name in ("violin", "harp"),
        "drum": first.options in ((PERCUSSION,), ("timpani",)),
        "drums": first.options in ((PERCUSSION,), ("timpani",)),
        "keys": True,
        "percussion": True,
    }
    return first if is_part_of_it.get(second.name) and not first.plural else None


def mark_instruments(text: str) -> tuple[str, list[Mention]]:
    """The text with "{0}" in place of the first mention, and so on, and the mentions.

    Names are looked up word by word: a pattern of them all is slow to compile.
    """
    for short, full in _SHORT_FORMS.items():
        text = re.sub(short, full, text, flags=re.IGNORECASE)
    pieces = re.split(r"(\w+)", re.sub(_IDIOMS, ";", text, flags=re.IGNORECASE))
    marked, mentions = [pieces[0]], list[Mention]()
    place = 1  # words are at the odd places, and what parts them at the even ones
    while place < len(pieces):
        stops = range(min(place + 2 * _LONGEST_NAME - 1, len(pieces) - 1), place, -2)
        named = ((stop, look_up("".join(pieces[place:stop]))) for stop in stops)
        stop, mention = next(((s, m) for s, m in named if m), (place + 1, None))
        adjoins = marked[-2:] == [f"{{{len(mentions) - 1}}}", " "]
        if mention and adjoins and (whole := _compound(mentions[-1], mention)):
            mentions[-1] = whole
            del marked[-1]
        elif mention:
            marked.append(f"{{{len(mentions)}}}")
            mentions.append(mention)
        else:
            marked.append(pieces[place])
        marked.append(pieces[stop])
        place = stop + 1
    return "".join(marked), mentions
