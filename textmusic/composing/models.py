"""The models that one composer uses."""

from ..core.theory import MusicError
from ..engine.checkpoints import locate
from ..engine.copying import Passage
from ..engine.model import Model
from ..files import PathLike
from ..pieces.piece import Piece


class Models(dict[str, Model]):
    """By kind of piece. The bundled model of the other kind is loaded when it is first needed."""

    def __init__(self, main: Model) -> None:
        super().__init__({main.kind: main})
        self.main = main

    def __missing__(self, kind: str) -> Model:
        return self.setdefault(kind, Model(locate(kind), self.main.engine_name, self.main.device))

    def copied(self, piece: Piece, prompt: str = "") -> list[Passage]:
        indices = self[piece.kind].indices
        melodies = piece.melodies() if indices else []
        return [
            passage
            for index in indices
            for melody in melodies
            for passage in index.find(melody, prompt)
        ]


def load_model(
    name: PathLike, engine: str | None, device: str | None, unconditional: PathLike | None
) -> Model:
    model = Model(locate(name), engine, device)
    if unconditional is not None:
        model.unconditional = Model(locate(unconditional), model.engine_name, model.device)
        if model.unconditional.vocabulary.tokens != model.vocabulary.tokens:
            raise MusicError("the unconditional model was trained on other tokens")
    return model
