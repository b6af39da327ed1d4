"""Wu & Sun's RND: an encoder with random weights, and a text vocabulary of its own."""

from itertools import chain
from typing import Any

from tokenizers import ByteLevelBPETokenizer, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from ..core.configuration_textmusic import TextMusicConfig
from ..data.store import Rows

MINIMUM_FREQUENCY = 100
POSITIONS = 1024


def learn_text_tokenizer(rows: Rows) -> Any:
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        chain.from_iterable(row.captions or [row.caption] for row in rows),
        min_frequency=MINIMUM_FREQUENCY,
        special_tokens=["<pad>", "<s>", "</s>"],
        show_progress=False,
    )
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer, pad_token="<pad>")


def random_encoder(config: TextMusicConfig, vocab_size: int) -> BertModel:
    """As large as the decoder."""
    names = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
    sizes: dict[str, Any] = {name: getattr(config, name) for name in names}
    sizes |= {"vocab_size": vocab_size, "max_position_embeddings": POSITIONS}
    return BertModel(BertConfig(**sizes), add_pooling_layer=False)
