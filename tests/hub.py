"""As much of the Hugging Face Hub as pushing and loading need, on the loopback interface."""

import base64
import hashlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

COMMIT = "1" * 40


class MockHub(ThreadingHTTPServer):
    def __init__(self, scratch):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.scratch = f"http://127.0.0.1:{self.server_port}", scratch
        self.repositories, self.created = {}, {}

    @property
    def environment(self):
        """For a child process that knows no other Hub and has an empty cache."""
        own = {"HF_ENDPOINT": self.url, "HF_TOKEN": "hf_test", "HF_HUB_DISABLE_XET": "1"}
        return os.environ | own | {"HF_HOME": str(self.scratch / "hf")}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        pinned = re.search(r"/([0-9a-f]{40})\b", self.path)
        self.send_response(status)
        for name, value in {
            "Content_Length": len(body),
            "X_Repo_Commit": pinned[1] if pinned else COMMIT,
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        body, hub = self.rfile.read(int(self.headers["Content-Length"])), self.server
        path = urlparse(self.path).path
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            hub.repositories.setdefault(name, {})
            hub.created[name] = asked
            section = {"space": "spaces/", "dataset": "datasets/"}.get(asked.get("type"), "")
            self.reply({"url": f"{hub.url}/{section}{name}"})
        elif path.endswith("/preupload/main"):
            files = [
                {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                for f in json.loads(body)["files"]
            ]
            self.reply({"files": files})
        elif match := re.fullmatch(r"/api/\w+/(.+)/commit/main", path):
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    hub.repositories[match[1]][line["value"]["path"]] = base64.b64decode(
                        line["value"]["content"]
                    )
            self.reply({"commitUrl": f"{hub.url}/{match[1]}/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.reply({})

    def do_GET(self):
        path = unquote(urlparse(self.path).path)
        match = re.fullmatch(
            r"(?:/api/models)?/([^/]+/[^/]+)(?:/(resolve|tree|revision)/[^/]+/?(.*))?", path
        )
        files = self.server.repositories.get(match[1]) if match else None
        if files is None:
            self.reply({}, 404, X_Error_Code="RepoNotFound")
        elif match[2] == "resolve" and match[3] in files:
            self.reply(files[match[3]], ETag=f'"{hashlib.sha1(files[match[3]]).hexdigest()}"')
        elif match[2] == "tree" and not match[3]:
            self.reply(
                [
                    {
                        "type": "file",
                        "path": name,
                        "size": len(data),
                        "oid": hashlib.sha1(data).hexdigest(),
                    }
                    for name, data in files.items()
                ]
            )
        elif match[2] in (None, "revision"):
            self.reply(
                {"id": match[1], "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            )
        else:
            self.reply({}, 404, X_Error_Code="EntryNotFound")

    do_HEAD = do_GET
