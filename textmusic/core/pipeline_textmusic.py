"""The `text-to-music` pipeline."""

from typing import Any

from transformers import Pipeline

from .formats import FORMATS

_REQUEST_OPTIONS = "key meter tempo bars instruments loop quantize plan constrain".split()


class TextToMusicPipeline(Pipeline):
    """Gives `{"abc": text}` or `{"midi": bytes}` for a prompt, and a list of them for a list.

    It takes the processor's options and those of `generate`; `guidance` is `guidance_scale`.
    """

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    def __call__(self, inputs: Any, *args: Any, **options: Any) -> Any:
        """A list is one batch for `generate`, which keeps it within memory."""
        if not isinstance(inputs, list):
            return super().__call__(inputs, *args, **options)
        options.pop("batch_size", None)
        pieces = super().__call__(tuple(inputs), *args, **options) if inputs else []
        pieces, count = (
            [pieces] if isinstance(pieces, dict) else pieces,
            options.get("num_return_sequences", 1),
        )
        return (
            pieces if count == 1 else [pieces[n : n + count] for n in range(0, len(pieces), count)]
        )

    def save_pretrained(self, save_directory: Any, **options: Any) -> None:
        """With the processor, which transformers leaves out."""
        self.model.save_pretrained(save_directory, **options)
        self.processor.save_pretrained(save_directory)  # type: ignore[union-attr]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        request = {name: options.pop(name) for name in _REQUEST_OPTIONS if name in options}
        if "guidance" in options:
            options["guidance_scale"] = options.pop("guidance")
        return request, options, {}

    def preprocess(self, input_: Any, **options: Any) -> Any:
        processor: Any = self.processor
        plan, quantize = options.get("plan"), options.get("quantize")
        prompts = [input_] if isinstance(input_, str) else input_
        # The ids hold neither a title nor whether the band keeps to the grid.
        asked = [(p, processor.request(p, plan, quantize=quantize).quantize) for p in prompts]
        return {"asked": asked, **processor(text=input_, **options)}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        options["return_dict_in_generate"] = False
        asked = input_tensors.pop("asked")
        ids = self.model.generate(**input_tensors, **options)  # type: ignore[operator]
        return {"ids": ids, "asked": asked}

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        processor: Any = self.processor
        music_format = FORMATS[self.model.config.music_format]
        rows, asked, files = model_outputs["ids"], model_outputs["asked"], []
        for number, ids in enumerate(rows):
            prompt, quantize = asked[number * len(asked) // len(rows)]
            files.append(music_format.titled(processor.decode(ids, quantize), prompt))
        pieces = [{"abc" if isinstance(file, str) else "midi": file} for file in files]
        return pieces[0] if len(pieces) == 1 else pieces
