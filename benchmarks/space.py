"""Whether a pushed Space installs and starts in a fresh environment of the Python that it names.

python -m benchmarks.space PYTHON FOLDER

PYTHON is that version's interpreter, and the environment is made in FOLDER. The Hub is the tests'
mock, and the packages come from pip.
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from gradio_client import Client
from huggingface_hub import SpaceCard

from tests.hub import MockHub
from textmusic import Piece
from textmusic.core.net_encoder import copy_encoder
from textmusic.engine.checkpoints import locate
from textmusic.ui.routes import PREFIX, WEB


def pushed(hub: MockHub, folder: Path) -> Path:
    """The Space's files, as the Hub received them."""
    encoder = json.loads((locate("midi") / "config.json").read_text("utf-8"))["text_encoder"]
    copy_encoder(encoder, folder / "encoder")
    hub.repositories[encoder] = {p.name: p.read_bytes() for p in (folder / "encoder").iterdir()}
    export = ["export", "-o", folder / "model", "--push-space", "me/studio"]
    command = [sys.executable, "-m", "textmusic", *export, "--votes-repo", "me/votes"]
    subprocess.run(command, env=hub.environment, check=True)
    for name, data in hub.repositories["me/studio"].items():
        (path := folder / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder / "space"


def installed(python: str, space: Path, folder: Path) -> Path:
    """As the Hub builds a Space: the Gradio that its card names, and its requirements."""
    card = SpaceCard.load(space / "README.md").data
    version = subprocess.check_output([python, "--version"], text=True).strip()
    if not version.startswith(f"Python {card.python_version}."):
        sys.exit(f"the Space names Python {card.python_version}, and this is {version}")
    subprocess.run([python, "-m", "venv", folder], check=True)
    packages = [f"gradio[oauth,mcp]=={card.sdk_version}", "-r", space / "requirements.txt"]
    subprocess.run([folder / "bin/pip", "install", "--no-compile", *packages], check=True)
    return folder / "bin/python"


def visit(url: str, app: subprocess.Popen[bytes]) -> None:
    while app.poll() is None:
        try:
            httpx.get(url).raise_for_status()
            break
        except httpx.TransportError:
            time.sleep(2)
    else:
        sys.exit("the app did not start")
    files = sorted(WEB.iterdir())
    served = [httpx.get(f"{url}/{PREFIX}/web/{p.name}").content == p.read_bytes() for p in files]
    print(f"{sum(served)} of the page's {len(files)} files are served")
    client = Client(url, verbose=False)
    for prompt, kind in (("a jig in G, 8 bars", "Tune"), ("funk, 4 bars", "Band")):
        _, saved, _ = client.predict(prompt, kind, seed=1, api_name="/compose")
        midi = next(name for name in saved if name.endswith(".mid"))
        print(f"{prompt}: {Piece.load(midi)!r}", *(Path(name).suffix for name in saved))


def main(python: str, environment: Path) -> None:
    os.environ.pop("PYTHONPATH", None)  # the Space must find nothing of ours but its own
    with TemporaryDirectory() as name, MockHub(scratch := Path(name)) as hub:
        space = pushed(hub, scratch)
        fresh = installed(python, space, environment)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = {"GRADIO_SERVER_PORT": str(port), "TEXTMUSIC_CACHE": str(scratch / "cache")}
        settings["TEXTMUSIC_VOTES"] = str(scratch / "votes.jsonl")
        with subprocess.Popen([fresh, "app.py"], cwd=space, env=hub.environment | settings) as app:
            try:
                visit(f"http://127.0.0.1:{port}", app)
            finally:
                app.terminate()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
