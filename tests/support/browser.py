"""Headless Chromium, which is driven through WebDriver, and a server for its pages."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from support.exports import needs

FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync disable-dev-shm-usage"


@contextmanager
def serving(folder):
    """Gives its address."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium():
    """Gives a function that sends a command of WebDriver."""
    needs("chromium", "chromedriver")
    driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
    port = next(filter(None, map(re.compile(r"successfully on port (\d+)").search, driver.stdout)))
    connection = HTTPConnection("127.0.0.1", int(port[1]), timeout=120)

    def ask(path, method="POST", **body):
        connection.request(method, path, json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    flags = [f"--{flag}" for flag in FLAGS.split()] + ["--no-sandbox"] * (os.geteuid() == 0)
    options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
    try:
        session = "/session/" + ask("/session", capabilities={"alwaysMatch": options})["sessionId"]
        try:
            yield lambda path, **body: ask(f"{session}/{path}", **body)
        finally:
            ask(session, "DELETE")
    finally:
        driver.terminate()
        driver.communicate()
