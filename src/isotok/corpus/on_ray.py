"""Run units as Ray tasks. Ray starts a task again if its worker dies."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from isotok.corpus.folder import STATE, Record
from isotok.corpus.units import Unit
from isotok.corpus.work import Job
from isotok.source import Source
from isotok.tokenizer import Tokenizer, from_source, runtime_of

LOCAL = "local"
_QUIET: dict[str, Any] = {"logging_level": "error", "log_to_driver": False}
_LOCAL_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
}
_tokenizers: dict[tuple[str, str], Tokenizer] = {}  # a worker loads each only once


@contextmanager
def connected(address: str, cpus: int) -> Iterator[Any]:
    """The `ray` module, connected to `address`, or to a new instance if that is LOCAL."""
    if not find_spec("ray"):
        raise ImportError('--ray needs Ray: pip install ".[ray]"')
    with patch.dict(os.environ, _LOCAL_ENVIRONMENT if address == LOCAL else {}):
        import ray  # only now, as it reads the environment when imported

        with _kept_on_loopback(ray) if address == LOCAL else nullcontext():
            try:
                ray.init(address, **(_local_options(cpus) if address == LOCAL else {}), **_QUIET)
                yield ray
            finally:
                ray.shutdown()


def _kept_on_loopback(ray: Any) -> ExitStack:
    """Even with the dashboard and usage reports off, Ray starts an API server that asks the
    metadata addresses of three clouds where it runs. No option stops that, and tasks do not need
    the server, so it is not started. Ray may have been imported before the environment was set,
    so what it read there is set too. Neither name is public: without them, nothing is started.
    """
    with ExitStack() as patches:
        try:
            patches.enter_context(patch("ray._private.node.Node.start_api_server"))
            patches.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        except (AttributeError, ImportError) as error:
            raise ValueError(
                f"no local instance is started, as Ray {ray.__version__} cannot be kept on "
                f"loopback ({error}); leave out --ray, or pass the address of a cluster"
            ) from None
        return patches.pop_all()


def _local_options(cpus: int) -> dict[str, Any]:
    return {
        "num_cpus": cpus,
        "num_gpus": 0,
        "resources": {"TPU": 0},  # finding one would lead to a request to a metadata address too
        "include_dashboard": False,
        "object_store_memory": 512 * 2**20,  # it holds only the tokenizer's files
    }


def run(
    job: Job,
    units: Sequence[Unit],
    tok: Tokenizer,
    address: str,
    cpus: int,
    advance: Callable[[int], object],
) -> Generator[list[Record]]:
    """The result of each unit, in order. Ray ends the remaining tasks when we disconnect."""
    with connected(address, cpus) as ray:
        shared = [ray.put(value) for value in (job, runtime_of(tok).source, runtime_of(tok).choice)]
        task = ray.remote(num_cpus=1, max_retries=3)(_work)
        results = [task.remote(unit, *shared) for unit in units]
        for unit, result in zip(units, results, strict=True):
            try:
                yield ray.get(result)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError as error:
                raise OSError(f"{unit.parts[0].file.name}: Ray gave up: {error}") from None
            advance(unit.stored)


def _work(unit: Unit, job: Job, source: Source, engine: str) -> list[Record]:
    if not (job.folder.path / STATE).is_dir():
        raise ValueError(f"{job.folder.path}: every Ray node must have this folder mounted")
    key = source.digest(), engine
    if key not in _tokenizers:
        _tokenizers[key] = from_source(source, engine, threads=1)
    return job.work(unit, job.encoder(_tokenizers[key]))
