"""As much of the Hub's HTTP API as the real `huggingface_hub` client uses to upload and download."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import yaml

WRITE_TOKEN, READ_TOKEN = "hf_writeTokenOfTheTests", "hf_readTokenOfTheTests"
REPO = r"(?P<name>[\w.-]+/[\w.-]+?)"
ROUTES = {
    "create": "POST /api/repos/create",
    "delete": "DELETE /api/repos/delete",
    "whoami": "GET /api/whoami-v2",
    "validate": "POST /api/validate-yaml",
    "preupload": rf"POST /api/(?P<kind>model|space)s/{REPO}/preupload/main",
    "commit": rf"POST /api/(?P<kind>model|space)s/{REPO}/commit/main",
    "batch": rf"POST /(?:(?P<kind>space)s/)?{REPO}\.git/info/lfs/objects/batch",
    "blob": r"PUT /blobs/(?P<oid>\w+)",
    "tree": rf"GET /api/(?P<kind>model|space)s/{REPO}/tree/(?P<revision>\w+)(?P<path>/.*)?",
    "info": rf"GET /api/(?P<kind>model|space)s/{REPO}(?:/revision/(?P<revision>\w+))?",
    "resolve": rf"(?:GET|HEAD) /(?:(?P<kind>space)s/)?{REPO}/resolve/(?P<revision>\w+)/(?P<path>.+)",
}
WRITING = ("create", "delete", "preupload", "commit", "batch")


def git_hash(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


class Hub(ThreadingHTTPServer):
    """`repos` maps (kind, name) to a repository. `failing` maps a route to the status that it answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.failing = {}, {}, {}
        self.free_account = False  # It may not create a Gradio Space.
        Thread(target=self.serve_forever, daemon=True).start()

    def files(self, name, kind="model"):
        return list(self.repos[kind, name].commits.values())[-1]

    def publish(self, name, folder):
        """Put a folder there as someone else's model."""
        self.repos["model", name] = repo = SimpleNamespace(private=False, sdk=None, commits={})
        self.add_commit(repo, {path.name: path.read_bytes() for path in folder.iterdir()})

    def add_commit(self, repo, files):
        sha = hashlib.sha1(repr((id(repo), len(repo.commits), sorted(files.items()))).encode()).hexdigest()
        repo.commits[sha] = files
        return sha


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body=None, status=200, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def missing(self, what, status=404):
        self.answer({"error": f"{what} not found"}, status, {"X-Error-Code": f"{what}NotFound"})

    def dispatch(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {unquote(urlsplit(self.path).path)}"
        matches = ((route, re.fullmatch(pattern, request)) for route, pattern in ROUTES.items())
        route, found = next(((route, found) for route, found in matches if found), (None, None))
        if route is None:
            return self.missing("Repo")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if status := self.server.failing.get(route):
            return self.answer({"error": f"Failing for {token}"}, status)
        if route in WRITING and token != WRITE_TOKEN:
            return self.answer({"error": "No write access"}, 403 if token == READ_TOKEN else 401)
        self.parts = found.groupdict()
        if "name" in self.parts:
            self.repo = self.server.repos.get((self.parts["kind"] or "model", self.parts["name"]))
            if self.repo is None or (self.repo.private and token not in (READ_TOKEN, WRITE_TOKEN)):
                return self.missing("Repo", 401)
            revision = self.parts.get("revision") or "main"
            self.sha = list(self.repo.commits)[-1] if revision == "main" else revision
            if self.sha not in self.repo.commits:
                return self.missing("Revision")
            self.files = self.repo.commits[self.sha]
        return getattr(self, route)()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = dispatch

    def whoami(self):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if (role := {READ_TOKEN: "read", WRITE_TOKEN: "write"}.get(token)) is None:
            return self.answer({"error": "Invalid credentials"}, 401)
        return self.answer({"name": "me", "auth": {"accessToken": {"role": role}}})

    def delete(self):
        asked = json.loads(self.body)
        del self.server.repos[asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"]
        self.answer({})

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type") or "model", f"{asked['organization'] or 'me'}/{asked['name']}"
        url = {"url": f"{self.server.url}/{'spaces/' * (kind == 'space')}{name}"}
        if asked.get("sdk") == "gradio" and self.server.free_account:
            return self.answer({"error": "Subscribe to host this Space"}, 402)
        if (kind, name) in self.server.repos:
            return self.answer(url, 409)
        private = bool(asked.get("private")) or asked.get("visibility") == "private"
        self.server.repos[kind, name] = repo = SimpleNamespace(
            private=private, sdk=asked.get("sdk"), commits={}
        )
        self.server.add_commit(repo, {})
        return self.answer(url)

    def validate(self):
        try:
            yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1])
        except yaml.YAMLError:
            return self.answer({"errors": [{"message": "Invalid YAML"}]}, 400)
        return self.answer({})

    def preupload(self):
        def plan(path):
            large, old = (
                path.endswith((".safetensors", ".png", ".wasm", ".bin", ".zip")),
                self.files.get(path),
            )
            oid = old and (hashlib.sha256(old).hexdigest() if large else git_hash(old))
            return {
                "path": path,
                "uploadMode": "lfs" if large else "regular",
                "shouldIgnore": False,
                "oid": oid,
            }

        self.answer({"files": [plan(file["path"]) for file in json.loads(self.body)["files"]]})

    def batch(self):
        objects = json.loads(self.body)["objects"]
        uploads = [
            {"actions": {"upload": {"href": f"{self.server.url}/blobs/{one['oid']}"}}} for one in objects
        ]
        self.answer({"objects": [one | upload for one, upload in zip(objects, uploads, strict=True)]})

    def blob(self):
        self.server.blobs[hashlib.sha256(self.body).hexdigest()] = self.body
        self.answer({})

    def commit(self):
        files = dict(self.files)
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
            elif line["key"] == "lfsFile":
                files[line["value"]["path"]] = self.server.blobs[line["value"]["oid"]]
        sha, prefix = self.server.add_commit(self.repo, files), "spaces/" * (self.parts["kind"] == "space")
        self.answer(
            {"commitOid": sha, "commitUrl": f"{self.server.url}/{prefix}{self.parts['name']}/commit/{sha}"}
        )

    def info(self):
        siblings = [{"rfilename": path} for path in self.files]
        self.answer(
            {"id": self.parts["name"], "sha": self.sha, "private": self.repo.private, "siblings": siblings}
        )

    def tree(self):
        if self.parts["path"]:
            return self.missing("Entry")
        files = self.files.items()
        return self.answer(
            [{"type": "file", "path": p, "size": len(x), "oid": git_hash(x)} for p, x in files]
        )

    def resolve(self):
        if (data := self.files.get(self.parts["path"])) is None:
            return self.missing("Entry")
        return self.answer(data, headers={"ETag": f'"{git_hash(data)}"', "X-Repo-Commit": self.sha})
