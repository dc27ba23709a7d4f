"""The C runtime under the sanitizers and on other platforms. Each takes a build of its own."""

import os
import shutil
import subprocess
import sys

import pytest
from support.data import FIXTURES, ROOT
from support.embedding_models import KINDS
from support.exports import needs, verifies
from support.fixtures import NAMES

pytestmark = pytest.mark.slow
FUZZER = ROOT / "tests" / "fuzz" / "c_interface.cpp"
SECONDS = os.environ.get("ISOTOK_FUZZ_SECONDS", "10")
ZIG = [sys.executable, "-m", "ziglang", "c++", "-std=c++20"]


@pytest.fixture
def models(model_of, tmp_path):
    embedding = [KINDS[kind](tmp_path / kind) for kind in ("lower case", "colbert", "chat")]
    return [model_of(folder) for folder in (*(FIXTURES / name for name in NAMES), *embedding)]


@pytest.mark.parametrize(
    ("checks", "mode", "seconds"),
    [("address,undefined", "damage", SECONDS), ("thread", "threads", "2")],
)
def test_the_fuzzer_finds_nothing(models, tmp_path, checks, mode, seconds):
    needs("g++")
    flags = [f"-fsanitize={checks}", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS", "-g1"]
    flags += ["-O1"] * (float(seconds) > 60)
    program = tmp_path / "fuzz"
    build = [
        "g++",
        "-std=c++20",
        "-pthread",
        *flags,
        f"-I{models[0].parent}",
        FUZZER,
        "-o",
        program,
    ]
    subprocess.run(build, check=True)
    # Wide address randomization can crash the sanitizers.
    unrandomized = ["setarch", "-R"]
    if not shutil.which("setarch") or subprocess.run([*unrandomized, "true"]).returncode:
        unrandomized = []
    command = [*unrandomized, program, mode, seconds, os.environ.get("ISOTOK_FIRST_SEED", "0")]
    environment = os.environ | {"ASAN_OPTIONS": "allocator_may_return_null=1:handle_abort=1"}
    subprocess.run([*command, *models], check=True, env=environment)


@pytest.mark.parametrize(
    ("triple", "emulator"),
    [("aarch64-linux-gnu", "qemu-aarch64"), ("arm-linux-gnueabihf", "qemu-arm")],
)
def test_it_runs_under_emulation(models, triple, emulator, tmp_path):
    needs(f"{triple}-g++", emulator)
    folder, port = models[0].parent, tmp_path / "port"
    subprocess.run([f"{triple}-gcc", "-c", folder / "port.c"], cwd=tmp_path, check=True)
    build = [
        f"{triple}-g++",
        "-std=c++20",
        "-static",
        "-Wno-psabi",
        folder / "isotok.cpp",
        "port.o",
    ]
    subprocess.run([*build, "-o", port], cwd=tmp_path, check=True)
    for name, model in zip(NAMES, models, strict=False):
        assert verifies([FIXTURES / name], emulator, port, model)


@pytest.mark.parametrize("target", ["x86_64-windows-gnu", "aarch64-macos"])
def test_it_compiles(models, target, tmp_path):
    pytest.importorskip("ziglang")
    source, out = models[0].parent / "isotok.cpp", tmp_path / "isotok.o"
    flags = ["-O0", "-g0", "-fno-sanitize=undefined", "-Werror", "-c"]
    subprocess.run([*ZIG, "-target", target, *flags, source, "-o", out], check=True)
    assert b"isotok_encode_pair" in out.read_bytes()


def test_the_webassembly_routines_equal_their_twins(tmp_path):
    pytest.importorskip("ziglang")
    needs("node")
    from isotok.export.wasm_compiler import TARGET

    kernel, module = ROOT / "src" / "kernel", tmp_path / "twins.wasm"
    # Zig's C++ library has no exceptions. The program never throws, but has headers that do.
    no_throw = tmp_path / "no_throw.cpp"
    no_throw.write_text("""extern "C" void* __cxa_allocate_exception(long) { __builtin_trap(); }
        extern "C" void __cxa_throw(void*, void*, void*) { __builtin_trap(); }""")
    routines = [kernel / "vector" / name for name in ("scalar.cpp", "wasm.cpp")]
    sources = [ROOT / "tests" / "kernel" / "twins.cpp", *routines, no_throw]
    build = [*ZIG, *TARGET, "-fignore-exceptions", f"-I{kernel}"]
    subprocess.run([*build, *sources, "-o", module], check=True)
    script = """const wasi = new (require("wasi").WASI)({ version: "preview1" });
        const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        process.exitCode = wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));"""
    assert subprocess.check_output(["node", "-e", script, module]).strip() == b"wasm"
