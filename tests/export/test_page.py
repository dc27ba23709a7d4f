"""examples/tokens.html in headless Chromium, which is driven through WebDriver."""

import json
import os
import re
import shutil
import subprocess
import time
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from support.data import ROOT
from support.exports import needs
from support.fixtures import theirs

FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
FLAGS += " disable-component-update disable-sync disable-dev-shm-usage"
SHOWN = """
const parts = (item) => Array.from(item.children, (child) => child.textContent);
return [document.getElementById("status").textContent, ...Array.from(tokens.children, parts)];
"""
IN_A_WORKER = """
const code = `import { load } from "${location.origin}/index.js";
  postMessage([...(await load()).encode("The ferry")]);`;
const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
return new Promise((resolve, onerror) => {
  const onmessage = (event) => resolve(event.data);
  Object.assign(new Worker(url, { type: "module" }), { onmessage, onerror });
});
"""


@pytest.fixture
def site(js_package, tmp_path):
    folder = shutil.copytree(js_package, tmp_path / "site")
    shutil.copy(ROOT / "examples" / "tokens.html", folder / "index.html")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def browser():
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
        yield lambda path, **body: ask(f"{session}/{path}", **body)
        ask(session, "DELETE")
    finally:
        driver.terminate()
        driver.communicate()


def shown(browser):
    """The status line, and then each token's text and id."""
    for _ in range(600):
        lines = browser("execute/sync", script=SHOWN, args=[])
        if not lines[0].startswith("Loading"):
            return lines
        time.sleep(0.1)
    pytest.fail("the page does not load")


def test_the_page_shows_tokens_as_one_types(site, browser):
    (folder, address), reference, text = site, theirs("wordpiece"), ""
    browser("url", url=address)
    assert len(shown(browser)) > 5
    (box,) = browser("element", using="css selector", value="textarea").values()
    browser(f"element/{box}/clear")
    for keys in ("The Fer", "ry, 灯台", "\n<img src=x> &amp;"):
        browser(f"element/{box}/value", text=keys)
        expected = reference(text := text + keys, return_offsets_mapping=True)
        parts = zip(expected.input_ids, expected.tokens(), expected.offset_mapping, strict=True)
        tokens = [[text[start:end] or token, str(id)] for id, token, (start, end) in parts]
        assert shown(browser) == [f"{len(tokens)} tokens", *tokens]

    assert browser("execute/sync", script=IN_A_WORKER, args=[]) == reference.encode("The ferry")

    shutil.copytree(folder, folder / "bare", ignore=shutil.ignore_patterns("*.isotok"))
    browser("url", url=f"{address}bare/")
    assert shown(browser) == [f"Error: {address}bare/model.isotok: HTTP status 404"]
