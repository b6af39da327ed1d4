"""Running one script on this commit's code, or on another's."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

OURS = Path(__file__).parents[2]


def run_in(
    checkout: Path, script: str, *arguments: object, launcher: Sequence[str] = (), **env: str
) -> Any:
    """The JSON on the last line that one of `scripts/` prints."""
    path = Path(__file__).with_name("scripts") / script
    command = [sys.executable, *launcher, str(path), *map(str, arguments)]
    env = os.environ | env | {"PYTHONPATH": str(checkout.resolve())}
    return json.loads(subprocess.check_output(command, env=env).splitlines()[-1])
