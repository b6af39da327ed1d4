"""The Listening tests tab. Which side is which never leaves the server before the vote."""

from functools import partial
from random import SystemRandom
from typing import Any

import gradio as gr

from ..core.theory import MusicError
from ..data.votes import Vote
from ..listening.pairs import Pair, machine_pair, settings_pair
from .compose_tab import EXAMPLES
from .studio import KINDS, Studio, plainly, within_limits
from .view import PRIVATE

SIDES = {"A": 0, "B": 1, "No difference": None}
GUESSES = {"A is the machine's": 0, "B is the machine's": 1, "I know this tune": None}


class _Test:
    """Two players, and the pair that they hold until it has had its one vote."""

    def __init__(self, studio: Studio, name: str) -> None:
        self.studio, self.pair = studio, gr.State()
        with gr.Row(elem_id=name):
            self.players = [gr.Audio(label=side, interactive=False, buttons=[]) for side in "AB"]

    def present(self, pair: Pair) -> list[Any]:
        return [
            pair,
            *(self.studio.files(within_limits(piece), (".wav",))[0] for piece in pair.pieces),
        ]

    def record(self, pair: Pair | None, answers: Vote) -> Vote:
        if pair is None or not pair.pieces:
            raise MusicError("press “Next pair” first")
        pair.pieces = []
        self.studio.keep(pair.secret | answers)
        return pair.secret


def _settings_test(studio: Studio) -> None:
    gr.Markdown("Two pieces from one prompt, at hidden settings.")
    with gr.Row(equal_height=True):
        kind = gr.Radio(list(KINDS), value=studio.first_kind, label="Listen to")
        start = gr.Button("Next pair", variant="primary", elem_id="next-settings")
    prompt = gr.Textbox(label="The prompt", interactive=False)
    test = _Test(studio, "settings-pair")
    with gr.Row():
        questions = [
            gr.Radio(list(SIDES), label=text)
            for text in ("Which fits the prompt better?", "Which do you prefer?")
        ]
    vote, said = gr.Button("Vote"), gr.Markdown()

    @plainly
    def next_pair(label: str) -> list[Any]:
        rng = SystemRandom()
        text = rng.choice([text for text, own in EXAMPLES if own == label])
        return [
            *test.present(settings_pair(studio.composers[KINDS[label]], text, rng)),
            text,
            None,
            None,
            "",
        ]

    @plainly
    def cast(pair: Pair | None, adherence: str | None, preference: str | None) -> str:
        if adherence is None or preference is None:
            raise MusicError("answer both questions")
        test.record(pair, {"adherence": SIDES[adherence], "preference": SIDES[preference]})
        return "Your vote is saved."

    start.click(
        next_pair,
        kind,
        [test.pair, *test.players, prompt, *questions, said],
        concurrency_id="compose",
        **PRIVATE,
    )
    vote.click(cast, [test.pair, *questions], said, **PRIVATE)


def _machine_test(studio: Studio) -> None:
    if not studio.listening_folder:
        gr.Markdown(
            "This test needs real music. Start the app with `TEXTMUSIC_LISTENING_FOLDER` naming a"
            " folder of it."
        )
        return
    gr.Markdown("One is real music, put through the same tokens. The other is composed.")
    start = gr.Button("Next pair", variant="primary", elem_id="next-machine")
    test = _Test(studio, "machine-pair")
    with gr.Row():
        buttons = {gr.Button(label): guess for label, guess in GUESSES.items()}
    said = gr.Markdown()

    @plainly
    def next_pair() -> list[Any]:
        rng = SystemRandom()
        row = rng.choice(studio.real_rows)
        return [
            *test.present(
                machine_pair(
                    studio.composers["abc" if isinstance(row.music, str) else "midi"], row, rng
                )
            ),
            "",
        ]

    @plainly
    def cast(guess: int | None, pair: Pair | None) -> str:
        machine = test.record(pair, {"guess": guess})["machine"]
        return (
            "This pair will not count."
            if guess is None
            else f"Saved. The machine's was {'AB'[machine]}."
        )

    start.click(
        next_pair, None, [test.pair, *test.players, said], concurrency_id="compose", **PRIVATE
    )
    for button, guess in buttons.items():
        button.click(partial(cast, guess), test.pair, said, **PRIVATE)


def listen_tab(studio: Studio) -> None:
    with gr.Tab("Which settings are better?"):
        _settings_test(studio)
    with gr.Tab("Which one is the machine's?"):
        _machine_test(studio)
