"""What is particular to Java. Its calls and its port are tested with those of the other targets."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from support.data import FIXTURES, ROOT
from support.embedding_models import write_model
from support.exports import export, needs
from support.fixtures import theirs
from support.java import UNOPTIMIZED, java

pytestmark = pytest.mark.slow

TEXT = "The ferry leaves at noon, doesn't it?"
CHECKS = re.findall(
    r"^  static void (\w+)\(\)",
    Path(__file__).with_name("java").joinpath("Checks.java").read_text(),
    re.M,
)


@pytest.mark.parametrize("check", CHECKS)
def test_in_java(java_package, model_of, tmp_path, check):
    model, ids = model_of(write_model(tmp_path)), theirs("wordpiece").encode(TEXT)
    command = java(java_package, "Checks", check, model, TEXT, *ids)
    assert subprocess.check_output(command, timeout=300) == b""


def test_the_example_of_the_docs(java_package, tmp_path):
    example = re.search(r"```java\n(.*?)```", (ROOT / "docs" / "java.md").read_text(), re.S)[1]
    (tmp_path / "App.java").write_text(example)
    export(write_model(tmp_path / "model"), tmp_path / "tok", "java")
    printed = subprocess.check_output(java(java_package, "App.java"), cwd=tmp_path, text=True)

    reference, text = theirs("wordpiece"), re.search(r'text = "(.*)"', example)[1]
    shape = reference(["A ferry", "Lamps"], padding=True, return_tensors="np")["input_ids"].shape
    bare = reference(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    windows = [bare[start : start + 8] for start in range(0, len(bare) - 2, 6)]
    assert printed.splitlines() == [
        reference.decode(reference.encode("Two lighthouses"), skip_special_tokens=True),
        str(list(shape)),
        *(text[window[0][0] : window[-1][1]] for window in windows),
    ]


def test_the_port_needs_no_locale_and_no_working_folder(java_package, model_of, tmp_path):
    model, text = tmp_path / "灯台 🌊.isotok", "é\0 🌊\u2028"
    shutil.copy(model_of(FIXTURES / "chat-bpe"), model)
    (tmp_path / "link").symlink_to(java_package / "build" / "port")
    answer = subprocess.check_output(
        ["./link", model.name],
        input=json.dumps({"text": text}, ensure_ascii=False).encode(),
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"]},
    )
    ids = theirs("chat-bpe").encode(text)
    assert (json.loads(answer)["ids"], json.loads(answer)["decoded"]) == (
        ids,
        theirs("chat-bpe").decode(ids),
    )


def test_the_classes_are_for_java_8(java_package):
    with ZipFile(java_package / "build" / "isotok.jar") as jar:
        versions = {jar.read(name)[6:8] for name in jar.namelist() if name.endswith(".class")}
    assert versions == {(52).to_bytes(2)}


def test_the_branch_for_android_needs_no_jdk_and_suits_large_pages(tmp_path):
    """The host's compiler stands in for the NDK's, which has jni.h among its own headers."""
    pytest.importorskip("isotok._kernel")
    needs("cmake", "c++", "javac", "readelf")
    export(FIXTURES / "wordpiece", tmp_path, "java")
    (tmp_path / "runtime" / "isotok.cpp").write_text("")  # for time
    headers = Path(shutil.which("javac")).resolve().parents[1] / "include"
    found = os.pathsep.join(map(str, [headers, *(h.parent for h in headers.glob("*/jni_md.h"))]))
    flags = [*UNOPTIMIZED, "-DANDROID=1", "-DCMAKE_DISABLE_FIND_PACKAGE_Java=1"]
    for command in (["-B", "build", *flags], ["--build", "build"]):
        environment = os.environ | {"CPATH": found}
        subprocess.run(["cmake", *command], cwd=tmp_path, env=environment, check=True)
    segments = subprocess.check_output(["readelf", "-lW", tmp_path / "build" / "libisotok_jni.so"])
    assert set(re.findall(rb"LOAD .* (\w+)\n", segments)) == {b"0x4000"}
    assert not [*(tmp_path / "build").glob("port*"), *(tmp_path / "build").glob("*.jar")]
