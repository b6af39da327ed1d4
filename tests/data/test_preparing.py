import json
import shutil
from dataclasses import replace
from random import Random

import pytest

from tests.samples import JIG, band, random_tune
from textmusic import MusicError, Piece
from textmusic.captions.care import names_in, without_names
from textmusic.captions.tune import measure_tune, tune_caption
from textmusic.captions.tune_context import tune_context
from textmusic.cli import main
from textmusic.core.abc_normalize import normalize
from textmusic.core.abc_reader import read_tune
from textmusic.core.midi_performance import PlayedNote
from textmusic.core.midi_song import Song
from textmusic.core.midi_thesis import unpack_remi
from textmusic.data.labels import read_table
from textmusic.data.outcome import ReadOptions
from textmusic.data.prepare import PrepareOptions, prepare
from textmusic.data.sources import open_data
from textmusic.data.store import SPLITS
from textmusic.engine.copying import MelodyIndex, fingerprint, tune_melody

PLAIN = PrepareOptions(encoder=None)


def every_row(data):
    return {row.id: (split, row) for split in SPLITS for row in data.rows(split)}


def dropped(data):
    return [
        entry
        for entries in json.loads((data.folder / "dropped.json").read_text()).values()
        for entry in entries
    ]


def test_a_prepared_folder_is_a_data_set(tune_folder, tmp_path):
    from datasets import load_dataset

    data = prepare(tune_folder, tmp_path / "data")
    loaded = load_dataset(str(data.folder), cache_dir=str(tmp_path / "cache"))
    assert {split: len(rows) for split, rows in loaded.items()} == {
        "train": 3,
        "validation": 1,
        "test": 1,
    }
    assert all(
        Piece.from_abc(row["music"]).bars >= 16 and row["caption"] for row in loaded["train"]
    )
    assert (data.folder / "encoder/model.safetensors").exists()


def test_variants_stay_on_one_side(tmp_path):
    for seed in range(12):
        text = random_tune(seed)
        (tmp_path / f"{seed}.abc").write_text(text)
        (tmp_path / f"{seed}v.abc").write_text(
            text.replace("K:G\n", "K:Gb\nd6 | ").replace("Random", "Another")
        )
    options = replace(PLAIN, held_out=0.25)
    rows = every_row(prepare(tmp_path, tmp_path / "data", options))
    assert all(rows[f"{seed}.abc#1"][0] == rows[f"{seed}v.abc#1"][0] for seed in range(12))
    assert {split for split, _ in rows.values()} == set(SPLITS)

    (tmp_path / "new.abc").write_text(JIG)
    later = every_row(
        prepare(
            tmp_path, tmp_path / "later", replace(options, splits=tmp_path / "data/splits.json")
        )
    )
    assert {name: later[name][0] for name in rows} == {
        name: split for name, (split, _) in rows.items()
    }


def test_bad_files_are_skipped_and_listed(song_folder, tmp_path):
    source = shutil.copytree(song_folder, tmp_path / "songs")
    loose, doubled, rng = band(7), band(8), Random(0)
    for track in loose.tracks:
        track.notes = [
            PlayedNote(n.start + (d := rng.randrange(240)), n.end + d, n.pitch, 80)
            for n in track.notes
        ]
    doubled.tracks.append(replace(doubled.tracks[0], program=71))
    files = {
        "empty": b"",
        "cut": band().to_midi()[:99],
        "twin": band(0).to_midi(),
        "loose": loose.to_midi(),
        "doubled": doubled.to_midi(),
    }
    for name, content in (files | {"silent": replace(band(), tracks=[]).to_midi()}).items():
        (source / f"{name}.mid").write_bytes(content)
    data = prepare(source, tmp_path / "data", PLAIN)
    causes = {entry.split(".mid")[0]: entry.split(": ")[1] for entry in dropped(data)}
    assert causes == {
        "empty": "the file is empty",
        "cut": "the MIDI file is cut short",
        "twin": "duplicate",
        "loose": "off the grid",
        "silent": "no notes",
    }
    assert len(Song.unpack(every_row(data)["doubled.mid"][1].music).parts) == 4


def test_names_and_bigotry_stay_out(song_folder, tmp_path):
    source = shutil.copytree(song_folder, tmp_path / "songs")
    (source / "metadata.csv").write_text(
        'file_name,artist,title,genre,caption\n0.mid,The Examples,Blue Tuesday,"soul,'
        ' examples","Slow soul by the Examples, like ""Blue Tuesday"", with organ"\n1.mid,,,white'
        " power rock,\n"
    )
    data = prepare(source, tmp_path / "data", PLAIN)
    row = every_row(data)["0.mid"][1]
    assert row.captions == ["Slow soul, with organ"]
    assert "xample" not in row.caption + row.context
    assert dropped(data) == ["1.mid: a bigoted word in its lyrics or labels"]
    assert not dropped(
        prepare(source, tmp_path / "all", replace(PLAIN, reading=ReadOptions(keep_offensive=True)))
    )


def test_each_artist_of_a_duo_is_removed():
    names = names_in({"artist": "Ann Lee & Bo-Bo", "title": "Rain (Live)"})
    assert (
        without_names("Bobo's groove with rain-like Ann Lee chords", names)
        == "groove with - chords"
    )


def test_the_language_model_captioner(song_folder, tmp_path):
    labels = tmp_path / "labels.jsonl"
    labels.write_text(
        json.dumps(
            {
                "file_name": "*.mid",
                "genres": ["soul"],
                "artist": "Zorblax",
                "lyrics": "Zorblax misses the summer rain. " * 5,
            }
        )
    )
    options = replace(PLAIN, labels=[labels], captioner="google/flan-t5-small")
    [(_, row)] = every_row(prepare(song_folder / "0.mid", tmp_path / "data", options)).values()
    assert len(row.captions) == 1 and "zorblax" not in row.captions[0].lower()


def test_tune_captions_vary_and_name_nobody():
    notes = (
        "N:Learned from Ada in the pub\nN:see www.example.org for more of these\nH:Played at"
        " harvest dances in the west.\n"
    )
    tune = read_tune(JIG.replace("M:6/8", f"{notes}M:6/8"))
    context = tune_context(tune, "jig", {})
    captions = [
        tune_caption(measure_tune(normalize(tune), context), context, Random(seed))
        for seed in range(400)
    ]
    text, sizes = "\n".join(captions).lower(), [len(caption.split()) for caption in captions]
    assert not any(word in text for word in ("ada", "example", "www"))
    assert all(
        word in text for word in ("meter-6/8", "aabb", "irish", "test pit", "harvest", "cheerful")
    )
    assert min(sizes) <= 2 and max(sizes) > 50


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('file_name,caption\r\na.abc,"gay, très vite"\r\n', "utf-8-sig"),
        ("My tunes\n\nFile Name;Text\na.abc;gay, très vite\n;\n", "cp1252"),
        ("file\tcaption\n.\\a.abc\tgay, très vite\n", "utf-16"),
        ('{"file_name": "a.abc", "text": "gay, très vite"}\n\n', "utf-8"),
    ],
)
def test_caption_tables(tmp_path, text, encoding):
    (tmp_path / "table").write_bytes(text.encode(encoding))
    assert read_table(tmp_path / "table") == [
        {"file_name": "a.abc", "captions": ["gay, très vite"]}
    ]


def test_prepare_never_replaces_a_strangers_folder(tune_folder, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output in (tmp_path, tune_folder):
        with pytest.raises(MusicError, match="choose"):
            prepare(tune_folder, output, PLAIN)


def test_preparing_again_keeps_the_users_own_files(tune_folder, tmp_path):
    notes = prepare(tune_folder, tmp_path / "data", PLAIN).folder / "notes.txt"
    notes.write_text("mine")
    prepare(tune_folder, tmp_path / "data", PLAIN)
    assert notes.read_text() == "mine"


def test_the_thesis_format_is_miditoks_and_round_trips(song_folder, tmp_path):
    import symusic

    from textmusic.core.midi_thesis import REMI_TOKENS, RemiVocabulary, play_remi, remi_words
    from textmusic.data.remi_songs import thesis_tokenizer

    miditok = thesis_tokenizer()
    assert {f"{kind}_{value}" for kind, value in REMI_TOKENS[5:]} == set(miditok.vocab) - set(
        miditok.special_tokens
    )
    events, _ = unpack_remi(
        every_row(prepare(song_folder, tmp_path / "data", replace(PLAIN, music_format="remi")))[
            "0.mid"
        ][1].music
    )
    score = symusic.Score(song_folder / "0.mid")
    for track in score.tracks:
        track.program -= track.program % 8
    assert ["_".join(event) for event in events] == miditok.encode(score).tokens

    vocabulary = RemiVocabulary.learn(REMI_TOKENS, remi_words(events), 700)
    ids = [index for word in remi_words(events) for index in vocabulary.merged(word)]
    assert len(ids) < len(events) / 2
    ours = sorted(note for track in play_remi(vocabulary, ids).tracks for note in track.notes)
    theirs = miditok.decode(miditok.encode(score)).resample(480)
    assert ours == sorted(
        (n.start, n.end, n.pitch, n.velocity) for track in theirs.tracks for n in track.notes
    )
    assert sorted((n.start, n.pitch) for n in ours) == sorted(
        (n.start, n.pitch) for t in band(0).tracks for n in t.notes
    )


def melody(text):
    return tune_melody(read_tune(text).bars)


def test_the_index_finds_a_transposed_passage():
    known = melody(random_tune(1))
    index = MelodyIndex.build(
        [fingerprint(known, "The Salt Road"), fingerprint(melody(random_tune(2)))]
    )
    moved = [tuple((at, pitch + 5) for at, pitch in bar) for bar in known[4:12]]
    other = melody(random_tune(3))
    assert index.find(other[:3] + moved + other[3:]) == [(4, 11, None)]
    assert index.find(other) == index.find(moved[:5]) == []
    assert index.find(moved, 'the old jig "Salt Road", please')[0].title == "Salt Road"


def test_a_copy_is_drawn_again(tunes, monkeypatch):
    first = tunes.compose("a jig, 16 bars", seed=1)
    monkeypatch.setattr(
        tunes.model, "indices", [MelodyIndex.build([fingerprint(melody(first.abc))])]
    )
    assert tunes.compose("a jig, 16 bars", seed=1, check_copying=False) == first
    again = tunes.compose("a jig, 16 bars", seed=1)
    assert again != first and again.report.met
    assert tunes.extend(first, bars=4, seed=0).report.met  # the user's own bars are no copy of ours


@pytest.mark.parametrize("pooled", [False, True])
def test_label_rows_that_match_no_file_are_listed(tmp_path, monkeypatch, capsys, pooled):
    monkeypatch.setattr("textmusic.data.prepare._WORTH_A_POOL", 0 if pooled else 10**9)
    monkeypatch.setattr("textmusic.data.prepare.DEFAULT_ENCODER", None)
    (folder := tmp_path / "tunes").mkdir()
    (folder / "book.abc").write_text(f"{random_tune(0)}\nX:7\nK:C\nCDEF|\n")
    (folder / "empty.abc").write_text("")
    (folder / "band.mid").write_bytes(band().to_midi())
    matching = ["BOOK.abc", "book.abc#1", "book.abc#7", "*.abc", "empty.abc", "band.mid"]
    stray = ["bok.abc", "book.abc#9", "reels/*"]
    rows = [f"{name},a tune" for name in matching + stray]
    (folder / "labels.csv").write_text("\n".join(["file_name,caption", *rows]))
    main(["prepare", str(folder), "-o", str(tmp_path / "data")])
    listed = [line for line in capsys.readouterr().out.splitlines() if " in labels.csv" in line]
    assert listed == [f"{name} in labels.csv: a label row that matches no file" for name in stray]


def test_no_file_of_a_raw_folder_is_open_when_it_is_cleaned_up(tune_folder):
    with open_data(str(tune_folder)) as data:
        rows = data.rows("train")
        assert not rows.file.closed
    assert rows.file.closed and not data.folder.exists()
