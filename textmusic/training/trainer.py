"""The one trainer, for every format and preset."""

import json
import logging
import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from ..card import write_card
from ..checkpoints import locate
from ..copying import MelodyIndex, save_indices
from ..data.store import Prepared
from ..files import replacing_folder
from ..hub.encoder_textmusic import load_text_tokenizer
from ..hub.theory_textmusic import MusicError
from .examples import BatchStream, Example, collate
from .optimizer import MuonAdamW
from .options import TrainOptions
from .presets import PRESETS
from .record import Run, read_runs, write_runs
from .saving import save_best
from .setup import build_model, examples_class
from .validation import mean_loss

log = logging.getLogger(__name__)

STATE = "state"
WARMUP_STEPS = 40
VALIDATION_EXAMPLES = {"abc": 512, "midi": 96, "remi": 48}
REPORT_SECONDS = 30
# A resumed run may change these, and nothing else.
_ADJUSTABLE = ("max_steps", "max_minutes", "cooldown", "validate_every", "compile", "shard_size")


def uses_bfloat16(precision: str) -> bool:
    if precision != "auto":
        return precision == "bf16"
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported()
    return torch.cpu._is_avx512_bf16_supported() and not torch.backends.mps.is_available()


def rate_factor(step: int, progress: float, cooldown: float) -> float:
    """A short warm-up, a constant rate, and a straight fall over the closing share of the run."""
    falling = (1 - progress) / cooldown if cooldown else 1
    return min((step + 1) / WARMUP_STEPS, 1) * min(max(falling, 0.01), 1)


class Trainer:
    def __init__(self, options: TrainOptions, data: Prepared, accelerator: Accelerator) -> None:
        self.options, self.accelerator, self.output = options, accelerator, Path(options.output)
        preset = PRESETS[options.preset or data.music_format]
        set_seed(options.seed)
        self.model, self.vocabulary = build_model(options, preset, data)
        config = self.model.config
        stored = options.start and (locate(options.start) / "text_tokenizer").is_dir()
        source = locate(options.start) / "text_tokenizer" if options.start and stored else None
        self.text_tokenizer = load_text_tokenizer(str(source or data.encoder(config.text_encoder)))

        kind, context = examples_class(config.music_format, data), config.max_position_embeddings
        self.examples = kind(data.rows("train"), self.vocabulary, context)
        checked = kind(data.rows("validation") or data.rows("train"), self.vocabulary, context)
        self.validation = checked.held_out(VALIDATION_EXAMPLES[data.music_format])
        if options.stage == "decoder":
            self.validation = [example._replace(caption="") for example in self.validation]
        dropout = 1.0 if options.stage == "decoder" else options.caption_dropout
        batch_tokens = options.batch_tokens or preset.batch_tokens
        self.stream = BatchStream(self.examples, batch_tokens, dropout, options.seed)
        processes = accelerator.num_processes
        self.batches_a_step = (
            math.ceil((options.batches_a_step or preset.batches_a_step) / processes) * processes
        )
        self.max_steps = options.max_steps or (None if options.max_minutes else self._usual_steps())

        self.rate = options.learning_rate or preset.learning_rate / (3 if options.start else 1)
        dtype = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
        optimizer = MuonAdamW(self.model, self.rate, preset.weight_decay, dtype)
        if options.compile:
            torch._dynamo.config.recompile_limit = 16
            for layer in self.model.decoder.layers:
                layer.compile(dynamic=True)
        self.wrapped, self.optimizer = accelerator.prepare(self.model, optimizer)

        settings = asdict(options) | {"learning_rate": self.rate, "precision": str(dtype)[6:]}
        settings |= {"batch_tokens": batch_tokens, "batches_a_step": self.batches_a_step}
        settings |= {
            "weight_decay": preset.weight_decay,
            "start": options.start and Path(options.start).name,
        }
        del settings["data"], settings["output"], settings["encoder"], settings["push_to_hub"]
        described = {name: data.manifest[name] for name in ("source", "digest", "pieces")}
        hardware = f"{processes} x {accelerator.device.type}, {torch.get_num_threads()} threads"
        self.run = Run(described, settings, hardware)
        self.indices = MelodyIndex.load(data.folder) + (
            MelodyIndex.load(locate(options.start)) if options.start else []
        )
        self.earlier = read_runs(locate(options.start)) if options.start else []

    def _usual_steps(self) -> int:
        mean = sum(len(example.ids) for example in self.validation) / len(self.validation)
        step_tokens = self.stream.batch_tokens * self.batches_a_step
        return max(20, round(10 * mean * len(self.examples.rows) / step_tokens))

    @property
    def progress(self) -> float:
        by_steps = self.run.steps / self.max_steps if self.max_steps else 0
        return max(by_steps, self.run.minutes / (self.options.max_minutes or math.inf))

    def train(self) -> Run:
        self._resume()
        run, batches = self.run, iter(self.stream)
        losses: list[float] = []
        clock = reported = started = time.monotonic()
        first_tokens, first_progress = run.tokens, self.progress
        while self.progress < 1:
            losses.append(self._step(batches))
            now = time.monotonic()
            # Every process takes the same time, so that they stop at the same step.
            elapsed = torch.tensor((now - clock) / 60, device=self.accelerator.device)
            run.minutes, clock = run.minutes + float(self.accelerator.reduce(elapsed, "mean")), now
            if now - reported > REPORT_SECONDS or run.steps == 1:
                reported, spent = now, now - started
                left = spent * max(1 - self.progress, 0) / (self.progress - first_progress) / 60
                recent, speed = losses[-20:], (run.tokens - first_tokens) / spent
                log.info(
                    f"step {run.steps} ({self.progress:.0%}): loss {sum(recent) / len(recent):.3f},"
                    f" {run.tokens:,} tokens, {speed:,.0f} a second, {left:.0f} min left"
                )
            if run.steps % self.options.validate_every == 0 or self.progress >= 1:
                self._validate_and_save(sum(losses) / len(losses))
                losses = []
        return run

    def _step(self, batches: Iterator[list[Example]]) -> float:
        accelerator, run = self.accelerator, self.run
        step_batches = list(islice(batches, self.batches_a_step))
        sizes = [sum(len(example.ids) - 1 for example in batch) for batch in step_batches]
        ours = range(accelerator.process_index, len(sizes), accelerator.num_processes)
        self.model.train()
        total = torch.zeros((), device=accelerator.device)
        for index in ours:
            torch.manual_seed(hash((self.options.seed, run.steps, index)) % 2**63)  # for dropout
            inputs = collate(step_batches[index], self.text_tokenizer)
            with nullcontext() if index == ours[-1] else accelerator.no_sync(self.wrapped):
                loss = self.wrapped(**{k: v.to(accelerator.device) for k, v in inputs.items()}).loss
                loss = loss * sizes[index] / sum(sizes)
                accelerator.backward(loss * accelerator.num_processes)
            total += loss.detach()
        accelerator.clip_grad_norm_(self.wrapped.parameters(), 1.0)
        for group in self.optimizer.param_groups:
            group["lr"] = self.rate * rate_factor(run.steps, self.progress, self.options.cooldown)
        self.optimizer.step()
        self.optimizer.zero_grad()
        run.steps, run.tokens = run.steps + 1, run.tokens + sum(sizes)
        return float(accelerator.reduce(total, "sum"))

    def _validate_and_save(self, training_loss: float) -> None:
        run = self.run
        with torch.compiler.set_stance("force_eager"):
            loss = mean_loss(self.model.eval(), self.text_tokenizer, self.validation)
        if not math.isfinite(loss):
            raise MusicError(
                "training diverged: lower --learning-rate. The best model so far is kept"
            )
        point = {"step": run.steps, "tokens": run.tokens, "training": round(training_loss, 4)}
        run.curve.append(point | {"validation": round(loss, 4)})
        best = run.validation_loss is None or loss < run.validation_loss
        log.info(f"step {run.steps}: validation loss {loss:.4f}{', the best so far' * best}")
        if best:
            run.validation_loss = loss
        if self.accelerator.is_main_process:
            self._save_state()  # first, so that an interrupted run can always be resumed
            if best:
                save_best(
                    self.output,
                    self.model,
                    self.vocabulary,
                    self.text_tokenizer,
                    self.options.shard_size,
                )
                write_runs(self.output, [*self.earlier, run])
                save_indices(self.output, self.indices)
                write_card(self.output)
        self.accelerator.wait_for_everyone()

    def _trained(self) -> dict[str, Any]:
        return {name: p.data for name, p in self.model.named_parameters() if p.requires_grad}

    def _save_state(self) -> None:
        with replacing_folder(self.output / STATE) as draft:
            torch.save(
                {"model": self._trained(), "optimizer": self.optimizer.state_dict()},
                draft / "state.pt",
            )
            place = {
                "run": asdict(self.run),
                "pool": self.stream.pool,
                "offset": self.stream.offset,
            }
            (draft / "progress.json").write_text(json.dumps(place), "utf-8")

    def _resume(self) -> None:
        folder = self.output / STATE
        if not folder.exists():
            return
        place = json.loads((folder / "progress.json").read_text("utf-8"))
        run, settings = Run(**place["run"]), self.run.settings
        changed = [
            name
            for name in settings
            if name not in _ADJUSTABLE and settings[name] != run.settings.get(name)
        ]
        if changed := changed + ["data"] * (run.data["digest"] != self.run.data["digest"]):
            raise MusicError(
                f"{self.output} holds a run with another {changed[0]}: choose a new --output"
            )
        state = torch.load(folder / "state.pt", map_location="cpu", weights_only=True)
        self.model.load_state_dict(state["model"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        run.settings, self.run = settings, run
        self.stream.pool, self.stream.offset = place["pool"], place["offset"]
        log.info(f"resuming at step {run.steps}")
