"""A mock of the hub on this machine. Every model under `acme/` has the same commits."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_PATH = r"(?:/api/models)?/acme/(\w+)(?:/(revision|tree|resolve)/([^/]+)/?(.*))?"
_PAGE = b"<html>Please log in</html>"


class Hub(ThreadingHTTPServer):
    """A fault is a status, "page", "cut" or "silence". A model of that name has it too."""

    def __init__(self, commits, refs):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.refs = commits, refs
        self.faults = {}  # by "revision", "tree" or "resolve", or by the name of a file
        self.marks_absence = True  # as the hub does, and some mirrors do not
        self.requests, self.fetched = [], set()
        self.after_request = lambda: None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        if not (match := re.fullmatch(_PATH, path)):
            return self.answer(404)
        model, action, revision, file = match.groups()
        commit = hub.refs.get(revision or "main", revision)
        hub.after_request()
        allowed = self.headers.get("Authorization") == "Bearer mock-token"
        fault = hub.faults.get(file) or hub.faults.get(action or "revision") or model
        if fault == "silence":
            return None
        if fault == "page":
            return self.answer(200, _PAGE)
        if str(fault).isdigit():
            return self.answer(int(fault))
        if model == "missing" or (model == "private" and not allowed):
            return self.answer(401, error="RepoNotFound")
        if (files := hub.commits.get(commit)) is None:
            return self.answer(404, error="RevisionNotFound")
        if action == "tree":
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": _etag(data)}
                for name, data in files.items()
                if name.startswith(file)
            ]
            return self.answer(200, json.dumps(listing).encode())
        if action != "resolve":
            siblings = [{"rfilename": name} for name in files]
            info = {"id": f"acme/{model}", "sha": commit, "siblings": siblings}
            return self.answer(200, json.dumps(info).encode())
        if model == "gated" and not allowed:
            return self.answer(401, error="GatedRepo")
        if file not in files:
            return self.answer(404, error="EntryNotFound", commit=commit * hub.marks_absence)
        hub.fetched.add(file)
        return self.answer(200, files[file], commit=commit, cut=fault == "cut")

    do_HEAD = do_GET

    def answer(self, status, body=b"", error="", commit="", cut=False):
        self.send_response(status)
        headers = {"X-Error-Code": error, "X-Repo-Commit": commit, "ETag": _etag(body)}
        for key, value in (headers | {"Content-Length": str(len(body))}).items():
            if value:
                self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        pass


def _etag(data):
    return hashlib.sha1(data).hexdigest()
