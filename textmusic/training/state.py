"""A run's `state/` folder: all that it needs to go on after it has been killed.

`progress.json` is replaced last, and names a step's folder, so a kill at any moment leaves a whole
state.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedType

from ..files import replacing_file, write_atomically


class RunState:
    def __init__(self, output: Path, accelerator: Accelerator) -> None:
        self.folder, self.accelerator = output / "state", accelerator
        self.sharded = accelerator.distributed_type == DistributedType.DEEPSPEED
        path = self.folder / "progress.json"
        self.progress: dict[str, Any] = json.loads(path.read_text("utf-8")) if path.exists() else {}
        accelerator.wait_for_everyone()
        if accelerator.is_main_process and not self.progress:
            write_atomically(path, "{}")  # marks the output folder as a run's

    def save(self, model: Any, optimizer: Any, progress: dict[str, Any]) -> None:
        name, scaler = f"step-{progress['run']['steps']}", self.accelerator.scaler
        if self.sharded:
            model.save_checkpoint(
                self.folder, name, save_latest=False, exclude_frozen_parameters=True
            )
        elif self.accelerator.is_main_process:
            parameters = self.accelerator.unwrap_model(model).named_parameters()
            state = {
                "model": {key: value.data for key, value in parameters if value.requires_grad},
                "optimizer": optimizer.state_dict(),
                "scaler": scaler.state_dict() if scaler else None,
            }
            with replacing_file(self.folder / name / "state.pt") as file:
                try:
                    torch.save(state, file)
                except RuntimeError as error:  # PyTorch's wrapping of a full disk
                    raise error.__context__ or error from None
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            write_atomically(self.folder / "progress.json", json.dumps(progress))
            for old in {*self.folder.glob("step-*")} - {self.folder / name}:
                shutil.rmtree(old)

    def load(self, model: Any, optimizer: Any) -> None:
        name = f"step-{self.progress['run']['steps']}"
        if self.sharded:
            model.load_checkpoint(self.folder, name, load_module_strict=False)
            return
        state = torch.load(self.folder / name / "state.pt", map_location="cpu", weights_only=True)
        self.accelerator.unwrap_model(model).load_state_dict(state["model"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
