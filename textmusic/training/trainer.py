"""The one trainer, for every format and preset, on one process or many."""

import logging
import math
import os
import time
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import torch
from accelerate import Accelerator, PartialState
from accelerate.utils import set_seed

from ..core.theory import MusicError
from ..data.store import Prepared
from ..engine.checkpoints import locate
from ..engine.copying import MelodyIndex
from ..publishing.record import Run, read_runs
from .allocator import keep_freed_memory
from .batches import Batch, BatchStream, collate
from .optimizer import make_optimizer, rate_factor
from .options import TrainOptions
from .precision import has_bfloat16
from .saving import save_best, save_record
from .setup import build_model, examples_class
from .state import RunState
from .stress import stress_loss
from .time_left import time_left_loss
from .validation import mean_loss

log = logging.getLogger(__name__)

REPORT_SECONDS = 30
# A resumed run may change these, and nothing else.
_ADJUSTABLE = {"epochs", "max_steps", "max_minutes", "cooldown", "validate_every", "shard_size"}
_ADJUSTABLE |= {"compile", "pause_after", "gradient_checkpointing"}


def _accelerator(precision: str) -> Accelerator:
    if not torch.accelerator.is_available() and int(os.environ.get("WORLD_SIZE", 1)) > 1:
        PartialState(cpu=True)  # or each process would take itself for the only one
    if precision == "auto":  # `accelerate launch` says "no" when it has been told nothing
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no").replace("no", "auto")
    if precision == "auto":
        without_bfloat16 = "fp16" if torch.cuda.is_available() else "fp32"
        precision = "bf16" if has_bfloat16() else without_bfloat16
    return Accelerator(
        mixed_precision=precision.replace("fp32", "no"),
        cpu=os.environ.get("ACCELERATE_USE_DEEPSPEED") != "true"
        and PartialState().device.type == "cpu",
    )


class Trainer:
    def __init__(self, options: TrainOptions, data: Prepared) -> None:
        self.options, self.output = options, Path(options.output)
        self.accelerator = accelerator = _accelerator(options.precision)
        logging.getLogger("textmusic").setLevel("INFO" if accelerator.is_main_process else "ERROR")
        processes = accelerator.num_processes
        passes = accelerator.gradient_accumulation_steps = -(-options.batches_a_step // processes)
        if 0 < options.batch_size < passes * processes:
            raise MusicError(
                f"a --batch-size of {options.batch_size} cannot fill {passes * processes} passes"
            )
        self.state = RunState(self.output, accelerator)
        keep_freed_memory()
        set_seed(options.seed)
        self.built = model, vocabulary, _ = build_model(options, data, bool(self.state.progress))

        kind = examples_class(model.config.music_format)
        checked = kind(data.rows("validation"), vocabulary, model.config.context_size)
        self.validation = checked.held_out(options.validation_examples)
        if options.stage == "decoder":
            self.validation = [example._replace(caption="") for example in self.validation]
        self.stream = BatchStream(
            kind(data.rows("train"), vocabulary, model.config.context_size, options.imagined_plans),
            passes * processes,
            options.batch_tokens,
            options.batch_size,
            1.0 if options.stage == "decoder" else options.caption_dropout,
            options.seed,
        )
        epoch = self._epoch_steps()
        usual = (
            math.ceil(options.epochs * epoch)
            if options.batch_size
            else max(20, round(options.epochs * epoch))
        )
        self.max_steps = options.max_steps or (None if options.max_minutes else usual)
        self.validate_every = options.validate_every or math.ceil(epoch)

        # Processes that share out the encoder's weights or gradients must run it equally often.
        is_local = not (self.state.sharded or options.train_encoder)
        model.groups_captions = is_local and accelerator.device.type == "cpu"
        if options.gradient_checkpointing:
            model.activation_checkpointing_enable()
        if options.compile:
            torch._dynamo.config.recompile_limit = 16
            for layer in model.decoder.layers:
                layer.compile(dynamic=True)
        optimizer = make_optimizer(model, options, accelerator.mixed_precision == "bf16")
        self.wrapped, self.optimizer = accelerator.prepare(model, optimizer)

        start = locate(options.start) if options.start else None
        settings = asdict(options) | {"start": start and start.name}
        settings["encoder"] = options.encoder and Path(options.encoder).name
        settings["precision"] = accelerator.mixed_precision.replace("no", "fp32")
        settings["batches_a_step"] = self.stream.batches_a_step
        del settings["data"], settings["output"], settings["push_to_hub"]
        described = {n: data.manifest.get(n) for n in ("source", "digest", "pieces", "held_out")}
        hardware = f"{processes} x {accelerator.device.type}, {torch.get_num_threads()} threads"
        self.run = Run(described, settings, hardware + ", DeepSpeed" * self.state.sharded)
        self.indices = MelodyIndex.load(data.folder) + (MelodyIndex.load(start) if start else [])
        self.earlier = read_runs(start) if start else []
        self.board = None
        if accelerator.is_main_process and find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            after = self.state.progress["run"]["steps"] + 1 if self.state.progress else 0
            self.board = SummaryWriter(self.output / "tensorboard", purge_step=after)

    def _epoch_steps(self) -> float:
        stream = self.stream
        mean = sum(len(example.ids) for example in self.validation) / len(self.validation)
        step = stream.batch_size or stream.batch_tokens * stream.batches_a_step / mean
        return len(stream.examples.rows) / step

    @property
    def progress(self) -> float:
        by_steps = self.run.steps / self.max_steps if self.max_steps else 0
        return max(by_steps, self.run.minutes / (self.options.max_minutes or math.inf))

    def train(self) -> Run:
        if self.state.progress:
            self._resume()
        run, steps = self.run, iter(self.stream)
        losses: list[float] = []
        clock = reported = started = time.monotonic()
        first_tokens, first_progress = run.tokens, self.progress
        pause = run.minutes + (self.options.pause_after or math.inf)
        while self.progress < 1 and run.minutes < pause:
            losses.append(self._step(next(steps)))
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
            if run.steps % self.validate_every == 0 or self.progress >= 1 or run.minutes >= pause:
                self._validate_and_save(sum(losses) / len(losses))
                losses = []
        if self.board:
            self.board.close()
        return run

    def _step(self, batches: list[Batch]) -> float:
        accelerator, run, options = self.accelerator, self.run, self.options
        sizes = [sum(len(example.ids) - 1 for example in batch) for batch in batches]
        factor = rate_factor(run.steps, self.progress, options.warmup_steps, options.cooldown)
        for group in self.optimizer.param_groups:
            group["lr"] = options.learning_rate * group["share"] * factor
        self.wrapped.train()
        total = torch.zeros((), device=accelerator.device)
        for index in range(accelerator.process_index, len(sizes), accelerator.num_processes):
            torch.manual_seed(hash((options.seed, run.steps, index)) % 2**63)  # for dropout
            inputs = collate(batches[index], self.built.text_tokenizer)
            inputs = {name: value.to(accelerator.device) for name, value in inputs.items()}
            share = sizes[index] / sum(sizes)
            with accelerator.accumulate(self.wrapped):
                output = self.wrapped(**inputs)
                loss = output.loss + time_left_loss(output.logits, inputs["time_left"])
                loss = loss + stress_loss(output.logits, inputs["labels"], batches[index])
                accelerator.backward(loss * share * len(sizes))  # all passes are averaged
            total += output.loss.detach() * share
        accelerator.clip_grad_norm_(self.wrapped.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        run.steps, run.tokens = run.steps + 1, run.tokens + sum(sizes)
        mean = float(accelerator.reduce(total, "sum"))
        self._chart({"loss/training": mean, "learning rate": options.learning_rate * factor})
        return mean

    def _chart(self, values: dict[str, float]) -> None:
        if self.board:
            for name, value in values.items():
                self.board.add_scalar(name, value, self.run.steps)

    def _validate_and_save(self, training_loss: float) -> None:
        run, accelerator = self.run, self.accelerator
        with torch.compiler.set_stance("force_eager"):
            network = self.wrapped if self.state.sharded else self.built.model
            network.eval()
            loss = mean_loss(network, self.built.text_tokenizer, self.validation)
        # Every process has to reach the same verdict.
        loss = float(accelerator.reduce(torch.tensor(loss, device=accelerator.device), "mean"))
        if not math.isfinite(loss):
            raise MusicError(
                "training diverged: lower --learning-rate. The best model so far is kept"
            )
        point = {"step": run.steps, "tokens": run.tokens, "training": round(training_loss, 4)}
        run.curve.append(point | {"validation": round(loss, 4)})
        self._chart({"loss/validation": loss})
        best = run.validation_loss is None or loss < run.validation_loss
        log.info(f"step {run.steps}: validation loss {loss:.4f}{', the best so far' * best}")
        if best:
            run.validation_loss = loss
            weights = accelerator.get_state_dict(self.wrapped)
            if accelerator.is_main_process:
                save_best(self.output, self.built, weights, self.indices, self.options.shard_size)
        if accelerator.is_main_process:
            save_record(self.output, [*self.earlier, run])
        place = {"run": asdict(run), "pool": self.stream.pool, "offset": self.stream.offset}
        self.state.save(self.wrapped, self.optimizer, place)
        accelerator.wait_for_everyone()

    def _resume(self) -> None:
        place = self.state.progress
        run, settings = Run(**place["run"]), self.run.settings
        changed = [
            name
            for name in settings
            if name not in _ADJUSTABLE and settings[name] != run.settings.get(name, settings[name])
        ]
        changed += ["data"] * (run.data["digest"] != self.run.data["digest"])
        sharded = self.state.sharded or "DeepSpeed" in run.hardware
        changed += ["number or kind of processes"] * (sharded and run.hardware != self.run.hardware)
        if changed:
            raise MusicError(
                f"{self.output} holds a run with another {changed[0]}: choose a new --output"
            )
        self.state.load(self.wrapped, self.optimizer)
        run.settings, self.run = settings, run
        self.stream.pool, self.stream.offset = place["pool"], place["offset"]
        log.info(f"resuming at step {run.steps}")
