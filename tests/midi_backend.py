"""A mido backend whose input holds an F sharp minor chord, and whose output is a text file."""

import os

import mido
from mido.ports import BaseInput, BaseOutput


def get_devices(**_):
    return [{"name": name, "is_input": True, "is_output": True} for name in ("Keys 1", "Synth 1")]


class Input(BaseInput):
    def __init__(self, name, **_):
        super().__init__(name)
        self._messages.extend(mido.Message("note_on", note=note) for note in (54, 57, 61))


class Output(BaseOutput):
    def _send(self, message):
        with open(os.environ["SENT_TO"], "a") as file:
            print(message, file=file)
