"""What the timed pieces are asked for."""

PROMPTS = {
    "midi": [
        "smoky late-night jazz trio",
        "driving stadium rock with a guitar riff",
        "a sunny reggae tune with organ",
        "tender film theme for strings and harp",
        "eighties synth pop at 118 BPM",
        "country shuffle, pedal steel and fiddle",
    ],
    "abc": [
        "a brisk Shetland reel",
        "a Swedish polska in a minor key",
        "an English country dance with chords",
        "a mournful air for the fiddle",
        "a hornpipe for concertina",
        "klezmer wedding dance",
    ],
}
FULL_BAND = "rock at 120 BPM in 4/4: drums, bass, two guitars, organ, strings and sax"
