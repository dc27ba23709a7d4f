"""What git ignores below a folder. Only git knows all of its rules, and which files it tracks."""

import os
import shutil
import subprocess
import tempfile
import warnings

_LIST = "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"


def ignored_in(folder: str) -> set[str]:
    """The normalized paths of files and whole folders. One that is itself ignored has none."""
    if not shutil.which("git"):
        if os.path.exists(os.path.join(folder, ".gitignore")):
            warnings.warn(f"{folder}: its .gitignore is not applied, for want of git", stacklevel=1)
        return set()
    if _git(folder, "check-ignore", "--quiet", "--no-index", ".") is not None:
        return set()
    listed = _git(folder, *_LIST)
    if listed is None:  # no repository, as in an unpacked archive
        with tempfile.TemporaryDirectory() as empty:
            _git(empty, "init", "--quiet", "--bare")
            only_files = "-c", "core.excludesFile=", f"--git-dir={empty}", "--work-tree=."
            listed = _git(folder, *only_files, *_LIST)
    paths = {os.path.normpath(os.fsdecode(name)) for name in (listed or b"").split(b"\0") if name}
    return set() if "." in paths else {os.path.normpath(os.path.join(folder, p)) for p in paths}


def is_repository(folder: str) -> bool:
    """Git does not look into one that is below another."""
    return os.path.exists(os.path.join(folder, ".git"))


def warn_of(paths: list[str]) -> None:
    count = sum(map(_files_in, paths))
    if count:
        more = f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
        files = f"{count:,} file{'s' * (count > 1)}"
        message = f"left out {files} (ignored by git): {', '.join(paths[:3])}{more}"
        warnings.warn(message, stacklevel=1)


def _files_in(path: str) -> int:
    if os.path.islink(path) or not os.path.isdir(path):
        return 1
    count = 0
    for _, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        count += sum(not name.startswith(".") for name in names)
    return count


def _git(folder: str, *arguments: str) -> bytes | None:
    """Its output, if it succeeds. A repository's own settings must start no program."""
    command = "git", "-c", "core.fsmonitor=", "-C", folder, *arguments
    # In a hook, these name the repository that is being committed to.
    elsewhere = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"
    variables = {name: value for name, value in os.environ.items() if name not in elsewhere}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=variables)
    return None if done.returncode else done.stdout
