"""Byte-pair merges of note events, for both arrangements of REMI+."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, lru_cache

from .vocabulary import Token, Vocabulary

Events = tuple[Token, ...]
_FIRST_CHARACTER = 0x4E00


class MergingVocabulary(Vocabulary):
    """Plain tokens, then ("merge", events) tokens in the order in which they were learned."""

    event_kinds: tuple[str, ...]

    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__(tokens)
        self.merged = lru_cache(maxsize=2**17)(self._merged)

    @classmethod
    def learn(
        cls, plain: Sequence[Token], words: Iterable[Events], size: int
    ) -> "MergingVocabulary":
        """Add merges, which never cross from one of `words` to the next, up to `size` tokens."""
        from tokenizers import Tokenizer, models, trainers

        events = [token for token in plain if token[0] in cls.event_kinds]
        characters = {event: chr(_FIRST_CHARACTER + index) for index, event in enumerate(events)}
        trainer = trainers.BpeTrainer(
            vocab_size=size - len(plain) + len(events),
            min_frequency=2,
            show_progress=False,
            initial_alphabet=list(characters.values()),
        )
        tokenizer = Tokenizer(models.BPE())
        tokenizer.train_from_iterator(
            ["".join(map(characters.__getitem__, word)) for word in words], trainer
        )
        learned = sorted(
            (index, text) for text, index in tokenizer.get_vocab().items() if len(text) > 1
        )
        return cls(
            [
                *plain,
                *(
                    ("merge", tuple(events[ord(c) - _FIRST_CHARACTER] for c in text))
                    for _, text in learned
                ),
            ]
        )

    @cached_property
    def events(self) -> list[Events]:
        """The events within each token."""
        return [
            v if kind == "merge" else ((kind, v),) * (kind in self.event_kinds)
            for kind, v in self.tokens
        ]

    @cached_property
    def _by_events(self) -> dict[Events, int]:
        return {events: index for index, events in enumerate(self.events) if events}

    def _merged(self, word: Events) -> list[int]:
        known, pieces = self._by_events, [word[i : i + 1] for i in range(len(word))]
        while len(pieces) > 1:
            rank, at = min(
                (known.get(pieces[i] + pieces[i + 1], len(self)), i) for i in range(len(pieces) - 1)
            )
            if rank == len(self):
                break
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        return [known[piece] for piece in pieces]

    def event_traits(self, event: Token) -> list[Hashable]:
        return [event]

    def traits(self, token: Token) -> list[Hashable]:
        if not (events := self.events[self.ids[token]]):
            return super().traits(token)
        ends = [("own", token), ("opens", events[0][0]), ("closes", events[-1][0])]
        return [*ends, *(trait for event in events for trait in self.event_traits(event))]
