import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from xml.etree import ElementTree

from textmusic.data.votes import append_vote, read_votes
from textmusic.evaluation.command import main
from textmusic.listening.pairs import machine_pair
from textmusic.listening.real_music import BOOK, real_rows
from textmusic.listening.summary import excess_wins


def duel(first, second, winner):
    sides = [{"guidance": guidance, "temperature": 0.8} for guidance in (first, second)]
    return {"test": "settings", "sides": sides, "adherence": winner, "preference": None}


def test_votes_survive_crowds_and_a_torn_line(tmp_path):
    path = tmp_path / "votes.jsonl"
    path.write_text('{"format_version": 1, "te')
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: append_vote(path, {"number": number}), range(40)))
    assert sorted(vote["number"] for vote in read_votes(path)) == list(range(40))


def test_excess_wins_and_the_fooling_rate(tmp_path):
    votes = [duel(1, 2, 1), duel(2, 1, 0), duel(1, 2, 0), duel(1, 3, None), duel(2, 2, 0)]
    assert excess_wins(votes, "adherence", "guidance") == {
        (1, 2): 1,
        (2, 1): -1,
        (1, 3): 0,
        (3, 1): 0,
    }
    for vote in votes + [
        {"test": "machine", "machine": 0, "guess": guess} for guess in (0, 0, 0, 1, None)
    ]:
        append_vote(tmp_path / "votes.jsonl", vote)
    main(
        [
            "--votes",
            str(tmp_path / "votes.jsonl"),
            "--json",
            str(tmp_path / "r.json"),
            "--plot",
            str(tmp_path / "p.svg"),
        ]
    )
    fooling = json.loads((tmp_path / "r.json").read_text())[-1]
    assert (fooling["name"], fooling["value"], fooling["n"]) == ("fooling rate", 0.25, 4)
    assert "-1" in ElementTree.parse(tmp_path / "p.svg").getroot().itertext()


def test_the_real_tunes_are_installed_and_were_never_trained_on(tunes):
    splits = json.loads((Path(__file__).parents[2] / "configs/abc-splits.json").read_text("utf-8"))
    held_out, rows = {*splits["validation"], *splits["test"]}, real_rows()
    assert len(rows) > 50 and all(row.style for row in rows)
    assert {f"{row.id.replace(BOOK, 'ryans-mammoth')}.abc#1" for row in rows} <= held_out
    pair = machine_pair(tunes, rows[0], Random(0))
    one, other = pair.pieces
    assert (one.bars, one.key, one.meters[0]) == (other.bars, other.key, other.meters[0])
    assert one.tempo == other.tempo and rows[0].style in pair.prompt
