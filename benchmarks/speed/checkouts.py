"""Running one script on this commit's code, or on another's."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

OURS = Path(__file__).parents[2]


def run(checkout: Path, arguments: Sequence[str], **env: str) -> bytes:
    """What Python prints. `-P` keeps the working folder's code from being found first."""
    env = os.environ | env | {"PYTHONPATH": str(checkout.resolve())}
    return subprocess.check_output([sys.executable, "-P", *arguments], env=env)


def run_in(
    checkout: Path, script: str, *arguments: object, launcher: Sequence[str] = (), **env: str
) -> Any:
    """The JSON on the last line that one of `scripts/` prints."""
    path = Path(__file__).with_name("scripts") / script
    said = run(checkout, [*launcher, str(path), *map(str, arguments)], **env)
    return json.loads(said.splitlines()[-1])
