"""Write the gallery in the docs, from the first seed: python benchmarks/gallery.py"""

from pathlib import Path

from textmusic import Composer
from textmusic.files import write_atomically

DOCS = Path(__file__).parents[1] / "docs"
PIECES = {
    "jig": ("abc", "A lively Irish jig in D major"),
    "air": ("abc", "A slow Scottish air in E minor, with chords"),
    "polska": ("abc", "A Swedish polska"),
    "hornpipe": ("abc", "A bouncy English hornpipe for fiddle, AABB"),
    "freylekh": ("abc", "Klezmer freylekh, lead sheet"),
    "reel": ("abc", "An Irish reel with rolls and cuts"),
    "duet": ("abc", "A Swedish waltz with a second fiddle"),
    "lead-sheet": ("abc", "A jazz ballad with ii-V-I changes"),
    "ballad": ("midi", "Slow soul ballad in F minor, organ, sax, bass and drums"),
    "funk": ("midi", "Funk at 104 BPM with clean guitar, slap bass, brass and drums"),
    "metal": ("midi", "Fast, aggressive heavy metal"),
    "reggae": ("midi", "Laid-back reggae"),
    "waltz": ("midi", "Calm solo piano waltz"),
    "pop-song": ("midi", "A three-minute pop song with an intro, verses, choruses and a bridge"),
    "house-track": ("midi", "House track that builds to a big drop, 64 bars"),
    "jazz-tune": ("midi", "Jazz quartet with a walking bass, 64 bars"),
    "boss-loop": ("midi", "Chiptune boss fight, an 8-bar loop"),
}
# Wu & Sun's Figure 2
FIGURE_2 = {
    "a": 'The tune "Twinkle, Twinkle, Little Star" is a popular English lullaby.',
    "b": 'Lead sheet of the popular English lullaby "Twinkle, Twinkle, Little Star".',
    "c": 'Jazz arrangement of the popular English lullaby "Twinkle, Twinkle, Little Star".',
    "d": "Note Length-1/8\nKey-D\nSource-Dance Music of Ireland\nMeter-6/8",
    "e": "This is a traditional Irish dance music in the key of D and its meter is 6/8.",
}
OPENING = """# Gallery

`python benchmarks/gallery.py` writes this page. Each piece is the bundled model's answer at default
settings and seed 0, good or bad.
"""

if __name__ == "__main__":
    page, composers = [OPENING], {kind: Composer.load(kind) for kind in ("abc", "midi")}
    for name, (kind, prompt) in PIECES.items():
        piece = composers[kind].compose(prompt, seed=0)
        file = piece.save(DOCS / "gallery" / f"{name}.{kind[:3]}").name
        piece.save(DOCS / f"gallery/{name}.svg")
        page.append(f"**{prompt}** ([{file}](gallery/{file}))\n\n![{prompt}](gallery/{name}.svg)\n")
    page.append("## The prompts of Wu & Sun's Figure 2\n")
    for letter, prompt in FIGURE_2.items():
        piece = composers["abc"].compose(prompt, seed=0)
        page.append(
            f"**{letter.upper()}.** {' / '.join(prompt.splitlines())}\n\n```\n{piece.abc}```\n"
        )
    write_atomically(DOCS / "gallery.md", "\n".join(page))
