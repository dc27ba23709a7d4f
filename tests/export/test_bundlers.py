"""The recipes of docs/javascript.md, each through the real tool, and what fails without them."""

import json
import re
import shutil
import subprocess

import pytest
from support.browser import serving
from support.fixtures import theirs
from support.javascript import example, new_app, run

pytestmark = pytest.mark.slow

PLAIN = 'import { load } from "./tok/index.js"; export const tokenizer = load();'
APP = """
import { tokenizer } from "./tokenizer.js";
globalThis.answer = tokenizer.then(
  (tok) => [...tok.encode("The ferry")],
  (error) => `${error.status}: ${error.message}`,
);
globalThis.answer.then((value) => console.log(JSON.stringify(value)));
"""
WEBPACK = """
const options = { mode: "production", entry: "./app.js", target: process.argv[1] };
options.output = { filename: options.target === "node" ? "app.cjs" : "app.js" };
require("webpack")(options, (error, stats) => console.log(error ?? stats.toString("errors-only")));
"""
IN_A_WORKER = """
import worker from "./worker.js";
import { load } from "./tok/index.js";
import model from "./tok/model.isotok" with { type: "bytes" };
import wasm from "./tok/isotok.wasm";
import bytes from "./tok/wasm.bin";

const attempt = (options) => load(options).then((tok) => [...tok.encode("The ferry")], String);
const attempts = () =>
  Promise.all([{ model, wasm }, { model, wasm: bytes }, { wasm }, {}].map(attempt));
const atTop = await attempts();
export default {
  async test() {
    const request = new Request("http://127.0.0.1/", { method: "POST", body: "The ferry" });
    const answer = await (await worker.fetch(request)).json();
    console.log(JSON.stringify([answer, atTop, await attempts()]));
  },
};
"""
ADVICE = r"\. Put model.isotok and isotok.wasm beside your bundle, or pass .* load\("


@pytest.fixture(scope="module")
def ids():
    return theirs("wordpiece").encode("The ferry")


@pytest.fixture
def app(js_package, node_modules, tmp_path):
    folder = new_app(tmp_path, js_package, node_modules)
    (folder / "app.js").write_text(APP)
    (folder / "tokenizer.js").write_text(PLAIN)
    return folder


def tool(app, name):
    return app.parent / "node_modules" / ".bin" / name


def in_node(script):
    return json.loads(run(script.anchor, "node", script)[0])


def at_address(browser, address):
    browser("url", url=address)
    return browser("execute/sync", script="return globalThis.answer", args=[])


def in_page(browser, folder, tag):
    """The page is not in the folder of its script."""
    (folder / "index.html").write_text(tag)
    with serving(folder) as address:
        return at_address(browser, address)


@pytest.mark.parametrize(
    ("platform", "form"),
    [("node", "cjs"), ("node", "esm"), ("browser", "iife"), ("browser", "esm")],
)
def test_esbuild(app, ids, platform, form, request):
    script = app / "dist" / ("app.cjs" if form == "cjs" else "app.js")
    tag = f'<script src="dist/app.js" {"type=module" * (form == "esm")}></script>'

    def answer(*flags):
        flags = [*flags, f"--platform={platform}", f"--format={form}", f"--outfile={script}"]
        _, log = run(app, tool(app, "esbuild"), "app.js", "--bundle", "--minify", *flags)
        assert "WARNING" not in log
        if platform == "node":
            return in_node(script)
        return in_page(request.getfixturevalue("browser"), app, tag)

    assert re.match(f"no_file: .*{ADVICE}", answer())
    for name in ("isotok.wasm", "model.isotok"):
        shutil.copy(app / "tok" / name, script.parent)
    assert answer() == ids

    shutil.rmtree(script.parent)
    (app / "tokenizer.js").write_text(example("esbuild"))
    assert answer("--target=es2022") == ids


@pytest.mark.parametrize("installed", [False, True])
def test_vite(app, ids, browser, installed):
    (app / "index.html").write_text('<script type="module" src="app.js"></script>')
    if installed:  # which makes the development server bundle it beforehand
        shutil.move(app / "tok", app / "node_modules" / "tok")
        (app / "tokenizer.js").write_text(PLAIN.replace("./tok/index.js", "tok"))

    run(app, tool(app, "vite"), "build")
    with serving(app / "dist") as address:
        assert at_address(browser, address) == ids

    script = """
    import { createServer } from "vite";
    const server = await createServer({ server: { host: "127.0.0.1", port: 0 } });
    console.log((await server.listen()).resolvedUrls.local[0]);
    process.stdin.resume().on("end", () => server.close());
    """
    command = ["node", "--input-type=module", "-e", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=app, text=True, **pipes) as server:
        address = next(line for line in server.stdout if line.startswith("http"))
        try:
            assert at_address(browser, address.strip()) == ids
        finally:
            server.communicate()


def test_webpack_for_a_page(app, ids, browser):
    assert run(app, "node", "-e", WEBPACK, "web")[0].strip() == ""
    shutil.rmtree(app / "tok")
    assert in_page(browser, app, '<script src="dist/app.js"></script>') == ids


def test_webpack_for_node(app, ids):
    assert run(app, "node", "-e", WEBPACK, "node")[0].strip() == ""
    shutil.rmtree(app / "tok")
    assert in_node(app / "dist" / "app.cjs") == ids


@pytest.mark.parametrize("flags", [[], ["nodejs_compat"]])
def test_a_cloudflare_worker(app, ids, flags):
    (app / "worker.js").write_text(example("Cloudflare Workers"))
    (app / "app.js").write_text(IN_A_WORKER)
    shutil.copy(app / "tok" / "isotok.wasm", app / "tok" / "wasm.bin")
    config = {"main": "app.js", "compatibility_date": "2025-10-01", "compatibility_flags": flags}
    (app / "wrangler.json").write_text(json.dumps(config))
    (app / "node_modules").symlink_to(app.parent / "node_modules")  # where it looks for esbuild
    printed = "".join(run(app, tool(app, "workerd"), "test", "wrangler.json"))
    answer, at_top, in_request = json.loads(re.search(r"\[\[.*", printed)[0])
    assert answer == at_top[0] == at_top[1] == in_request[0] == ids
    for error in at_top[2:] + in_request[1:]:
        assert "In a Cloudflare Worker, pass load(" in error


def test_a_server_that_answers_with_its_start_page_is_found_out(app, browser):
    (app / "tok" / "model.isotok").write_text("\ufeff\n<!doctype html>", encoding="utf-8")
    answer = in_page(browser, app, '<script type="module" src="app.js"></script>')
    assert re.match(f"damaged: .*model.isotok is a web page{ADVICE}", answer)


def test_a_page_that_may_not_compile_is_told_what_to_allow(app, ids, browser):
    def answer(allowed):
        policy = f'<meta http-equiv="Content-Security-Policy" content="script-src {allowed}">'
        return in_page(browser, app, policy + '<script type="module" src="app.js"></script>')

    assert re.match("bad_argument: .* needs 'wasm-unsafe-eval'", answer("'self'"))
    assert answer("'self' 'wasm-unsafe-eval'") == ids
