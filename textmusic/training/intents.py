"""Teaching `revise` what instructions ask for: python -m textmusic.training.intents

The examples are drawn from `instructions.toml`, and from the captions' wordings for the same ways
of playing. The text encoder stays as it is.
"""

import json
import math
import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ..captions.lexicon import chosen, lexicon
from ..core.net_encoder import REVISIONS, load_language_model, load_text_tokenizer
from ..revising.clauses import read_clause
from ..revising.intents import WEIGHTS, intent_logits, terms_of

Forms = Mapping[str, Sequence[str]]

FEWEST, MOST = 200, 1600  # examples of an intent
TERMS, WORDS, HIDDEN = 5000, 40, 192
EPOCHS, BATCH = 10, 128
_SHARES = {"says": 6, "complaint": 2.5, "wanted": 2, "fault": 2.5, "way": 2, "alone": 3}
_SUBJECT = r"\bthe (?:guitar|bass|drums|melody|chorus)\b(?! \w+s\b)"
_PATTERN_TOPICS = (
    r"(?:bass )?(?:pattern|kick|snare|cymbal) (?!none|hand|shaker|tamb|blocks|broken).*"
)
_BASS_PATTERNS = r"bass .*|pattern (?:root.*|eighths|walking|octaves)"
_PITCHED = ("guitar", "guitar", "guitar", "bass", "melody")
_NAMES = {
    "part": (*_PITCHED, "drums", "drums", "guitar part", "hi-hat", "snare", "chords", "beat"),
    "pitched": (*_PITCHED, *_PITCHED, "guitar part", "chords", "backing"),
    "bass": ("bass",),
    "drums": ("drums",),
    "place": ("chorus",),
    "whole": ("song", "track", "whole thing", "groove", "feel"),
}
_NEW = (
    "[a guitar|a guitar|guitar|some guitar|a bass|some drums|drums|a [soft|warm|nice|big] guitar]"
)


def read_wordings() -> dict[str, dict[str, list[str]]]:
    """By intent and form. The captions' wordings are among them."""
    text = Path(__file__).with_name("instructions.toml").read_text("utf-8")
    topics = tomllib.loads(text)
    for topic in filter(re.compile(_PATTERN_TOPICS).fullmatch, lexicon()):
        is_drums = re.match("kick|snare|cymbal|pattern (?:claps|rim|toms)", topic)
        subject = "bass" if re.fullmatch(_BASS_PATTERNS, topic) else "pitched"
        own = topics.setdefault(topic.removeprefix("bass "), {})
        own.setdefault("subject", "drums" if is_drums else subject)
        own.setdefault("captions", []).append(topic)
    wordings = {}
    for intent, own in topics.items():
        captions = [lexicon()[topic] for topic in own.pop("captions", ())]
        forms = {form: re.split(r"\s*[;\n]\s*", text.strip()) for form, text in own.items()}
        for theirs, ours in {"before": "adjective", "after": "after", "alone": "alone"}.items():
            if found := [wording for topic in captions for wording in topic.get(theirs, ())]:
                forms[ours] = found
        wordings[intent] = forms
    return wordings


def _sentence(forms: Forms, frames: Forms, form: str, rng: Random) -> str:
    [subject] = forms.get("subject", ["part"])
    [text] = rng.choices(forms[form], list(map(_variety, forms[form])))
    if frame := frames.get("wanted" if form == "adjective" else form):
        text = rng.choices(frame, list(map(_variety, frame)))[0].replace("<word>", text)
    is_vague = subject in ("whole", "place") and rng.random() < (0.7 if subject == "whole" else 0.2)
    text = text.replace("<it>", rng.choice(["it", "this"]) if is_vague else f"<{subject}>")

    def name(slot: re.Match[str]) -> str:
        if slot[1] == "new":
            return _NEW
        if slot[1] == "bare":
            return rng.choice(_NAMES[subject][:7])
        return rng.choices(["the ", "", "that ", "my "], [15, 4, 1, 0.3])[0] + rng.choice(
            _NAMES[slot[1]]
        )

    return chosen(re.sub(r"<(\w+)>", name, text), rng)


@cache
def _variety(wording: str) -> float:
    """How often to draw it: more often, the more ways it can be read."""
    return math.prod(own.count("|") + 1 for own in re.findall(r"\[[^]]*\]", wording)) ** 0.55


def example(forms: Forms, frames: Forms, rng: Random) -> str:
    """A request, a complaint or both, perhaps with a place and a polite word."""
    names = [form for form in forms if form != "subject"]
    [form] = rng.choices(names, [_SHARES.get(name, 0.6) for name in names])
    text = _sentence(forms, frames, form, rng)
    if "chorus" not in text and rng.random() < 0.15:
        where = _sentence({"says": frames["locative"]}, {}, "says", rng)
        text = f"{text} {where}" if rng.random() < 0.8 else f"{where}, {text}"
    if form in ("complaint", "fault") and rng.random() < 0.25:
        request = _sentence(forms, frames, "says", rng)
        text += ", " + re.sub(_SUBJECT, "it", request)
    if rng.random() < 0.1:
        aside, joint = chosen(rng.choice(frames["aside"]), rng), rng.choice([",", ".", ", so"])
        text = f"{aside}{joint} {text}" if rng.random() < 0.6 else f"{text}, {aside}"
    if rng.random() < 0.12:
        text = f"{rng.choice(frames['opening'])} {text}"
    if rng.random() < 0.15:
        text = f"{text} {rng.choice(frames['closing'])}"
    return text


def draw_examples(rng: Random) -> dict[str, list[str]]:
    """The gists of each intent, in proportion to its wordings."""
    wordings = read_wordings()
    frames, gists = wordings.pop("frames"), {}
    wordings["remark"]["says"] += frames["aside"]
    for intent, forms in wordings.items():
        size = sum(len(wording) for form in forms.values() for wording in form)
        count = min(max(2 * size // 3, FEWEST), MOST)
        drawn = {example(forms, frames, rng) for _ in range(count)}
        gists[intent] = sorted({read_clause(text).gist for text in drawn})
    return gists


@torch.no_grad()
def encode(texts: Sequence[str]) -> list[Tensor]:
    [name] = REVISIONS
    encoder, tokenizer = load_language_model(name).eval(), load_text_tokenizer(name)
    ids = tokenizer(list(texts))["input_ids"]
    states: dict[int, Tensor] = {}
    for length in set(map(len, ids)):  # texts of one length need no padding
        alike = torch.tensor([number for number, own in enumerate(ids) if len(own) == length])
        for batch in alike.split(BATCH):
            numbers = batch.tolist()
            encoded = encoder(torch.tensor([ids[n] for n in numbers])).last_hidden_state
            states.update(zip(numbers, encoded, strict=True))
    return [states[number] for number in range(len(texts))]


def fit(states: Sequence[Tensor], terms: Sequence[Tensor], labels: Tensor) -> dict[str, Tensor]:
    """`terms` has the numbers of each example's."""
    width, intents = states[0].shape[1], int(labels.max()) + 1
    shapes = {"token": (width, HIDDEN), "clause": (width, HIDDEN), "intent": (HIDDEN, intents)}
    shapes |= {"terms": (TERMS, WORDS), "words": (WORDS, HIDDEN), "direct": (WORDS, intents)}
    weights = {name: torch.randn(shape) * shape[0] ** -0.5 for name, shape in shapes.items()}
    optimizer = torch.optim.AdamW([w.requires_grad_() for w in weights.values()], weight_decay=0.05)
    by_length = torch.tensor([len(own) + torch.rand(()) for own in states]).argsort().split(BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, EPOCHS * len(by_length))
    for _ in range(EPOCHS):
        for place in torch.randperm(len(by_length)):
            batch = by_length[place].tolist()
            padded = pad_sequence([states[n] for n in batch], batch_first=True)
            marked = torch.zeros(len(batch), TERMS)
            for row, number in zip(marked, batch, strict=True):
                row[terms[number]] = 1
            # With half of the words hidden, it cannot do without the encoder for unknown ones.
            marked *= torch.rand(TERMS) > 0.5
            kept = torch.rand(len(batch), 1, width) > 0.15
            logits = intent_logits(
                weights, padded * kept / 0.85, padded.any(-1).float(), 2 * marked
            )
            optimizer.zero_grad()
            functional.cross_entropy(logits, labels[batch], label_smoothing=0.03).backward()
            optimizer.step()
            schedule.step()
    return {name: weight.detach().half() for name, weight in weights.items()}


def main() -> None:
    torch.manual_seed(0)
    gists = draw_examples(Random(0))
    texts = [gist for own in gists.values() for gist in own]
    labels = torch.tensor([label for label, own in enumerate(gists.values()) for _ in own])
    counts = Counter(term for text in texts for term in sorted(terms_of(text)))
    known = {term: number for number, (term, _) in enumerate(counts.most_common(TERMS))}
    terms = [
        torch.tensor([known[t] for t in terms_of(text) if t in known]).long() for text in texts
    ]
    names = json.dumps({"intents": list(gists), "terms": list(known)})
    save_file(fit(encode(texts), terms, labels), WEIGHTS, {"names": names})
    print(f"{WEIGHTS}: {len(gists)} intents, from {len(texts):,} examples")


if __name__ == "__main__":
    main()
