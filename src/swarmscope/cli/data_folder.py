"""The folder in which `up` keeps its data. It is for Kafka or for an embedded monitor, and stays so."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from swarmscope.embedded import FILE
from swarmscope.schemas.errors import SwarmscopeError

_LOCK = "up.lock"


def default_folder() -> Path:
    return user_data_path("swarmscope", appauthor=False)


def has_kafka(data: Path) -> bool:
    return (data / "kafka" / "topics").exists()


def is_embedded(data: Path) -> bool:
    return (data / FILE).exists()


@contextmanager
def alone_in(data: Path) -> Iterator[None]:
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = FileLock(data / _LOCK).acquire(timeout=1)  # another command may be looking whether it is held
    except Timeout:
        raise SwarmscopeError(f"another `swarmscope up` is using {data}: stop it, or give another --data") from None
    except OSError as error:
        raise SwarmscopeError(f"cannot keep data in {data}: {error.strerror}") from error
    with held:
        yield


def is_in_use(data: Path) -> bool:
    try:
        with FileLock(data / _LOCK, timeout=0):
            return False
    except Timeout:
        return True
