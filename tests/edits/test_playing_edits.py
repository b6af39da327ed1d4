from tests import samples
from tests.core.test_band_playing import BAND, STABS, TUNE, song_of
from textmusic import Piece
from textmusic.composing.arrangement_editing import source_of
from textmusic.core.midi_performance import PAN, Origin
from textmusic.core.midi_recording import record
from textmusic.edits.midi_file import MidiEdit
from textmusic.edits.playing import with_pedal


def strays(track, since=0):
    return any(note.start % 40 for note in track.notes if note.start >= since)


def test_new_bars_are_played_or_quantized_as_the_old_ones_were(bands):
    for quantize in (False, True):
        piece = Piece(record(song_of(bars=4), quantize).to_midi())
        longer = bands.extend(piece, bars=2, seed=1)
        assert any(strays(t, 4 * 1920) for t in longer.performance.tracks) != quantize
        assert not any(map(strays, longer.timing.performance.tracks))


def test_a_band_behind_a_tune_is_played_and_mixed_unless_it_is_quantized(bands):
    tune = Piece.from_abc(samples.abc("CDEF GABc|cBAG FEDC|EFGA BcdB|c8|]"))
    played, plain = (
        bands.accompany(tune, prompt="bass and drums", seed=1, quantize=q) for q in (False, True)
    )
    assert strays(played.new_parts().performance.tracks[0]) and played.abc == plain.abc
    assert not any(map(strays, plain.performance.tracks[1:]))
    assert PAN in {message[:2] for _, message in played.sounded.tracks[-1].controls}


def test_a_part_beside_a_person_keeps_their_time_and_is_not_read_onto_the_grid(bands):
    piece = Piece(samples.expressive_midi(bars=4))
    added = bands.accompany(piece, prompt="add organ", seed=1)
    assert added.performance.tracks[-1].origin is Origin.ALONG
    assert added.performance.tracks[1].pedals == piece.performance.tracks[1].pedals


def test_the_pedal_follows_the_notes_and_the_instrument():
    piece = Piece(record(song_of(bars=2)).to_midi())
    old, source = piece.performance.tracks[2], source_of(piece)
    stabs = record(song_of(BAND | {"piano": STABS, "flute": TUNE}, bars=2)).tracks[2].notes
    edit = MidiEdit(piece.document)
    edit.replace_notes(2, *([n for n in own if n.start >= 1920] for own in (old.notes, stabs)))
    changed = Piece(with_pedal(source, edit.to_bytes())).performance.tracks[2]
    assert len(old.pedals) == 4 and changed.pedals == old.pedals[:2]
    edit = MidiEdit(piece.document)
    edit.set_instrument(2, "strings")
    assert not Piece(with_pedal(source, edit.to_bytes())).performance.tracks[2].pedals
