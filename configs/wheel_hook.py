"""Puts the root's remote code and the bundled models into a wheel, under `textmusic/hub`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RemoteCode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":  # an editable install finds them at the root
            root = Path(self.root)
            for path in [*root.glob("[a-z]*_*.py"), root / "checkpoints"]:
                build_data["force_include"][str(path)] = f"textmusic/hub/{path.name}"
