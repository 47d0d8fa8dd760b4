"""Finds Java and fetches Apache Kafka's jars, once."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from swarmscope.schemas.errors import SwarmscopeError

KAFKA_VERSION = "4.1.2"
OLDEST_JAVA = 17
_NO_MAVEN = "fetching Apache Kafka needs Maven, and `mvn` is not on PATH"
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"

log = logging.getLogger(__name__)


class BrokerUnavailableError(SwarmscopeError):
    """Apache Kafka cannot be started on this machine."""


def find_java() -> str:
    """The first Java that is new enough, from JAVA_HOME and then PATH."""
    home = os.environ.get("JAVA_HOME")
    for java in (home and shutil.which("java", path=Path(home) / "bin"), shutil.which("java")):
        if java:
            banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
            version = re.search(r'version "(\d+)', banner)
            if version and int(version[1]) >= OLDEST_JAVA:
                return java
    raise BrokerUnavailableError(f"Apache Kafka needs Java {OLDEST_JAVA} or later, and none is on PATH or in JAVA_HOME")


def why_no_kafka(cache: Path) -> str | None:
    """What is missing for a start, if anything."""
    try:
        find_java()
    except BrokerUnavailableError as error:
        return str(error)
    return None if _jars_in(cache).is_dir() or shutil.which("mvn") else _NO_MAVEN


def _jars_in(cache: Path) -> Path:
    return cache / f"kafka-{KAFKA_VERSION}"


def fetch_jars(cache: Path) -> Path:
    """The folder of Kafka's jars. It appears whole or not at all."""
    jars = _jars_in(cache)
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "kafka.lock"):
        if jars.is_dir():
            return jars
        maven = shutil.which("mvn")
        if maven is None:
            raise BrokerUnavailableError(_NO_MAVEN)
        log.info("Fetching Apache Kafka %s into %s (first time only)", KAFKA_VERSION, jars)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            Path(scratch, "pom.xml").write_bytes(files(__package__).joinpath("pom.xml").read_bytes())
            command = [maven, "-B", "-q", _COPY_JARS, f"-Dkafka.version={KAFKA_VERSION}", "-DoutputDirectory=jars"]
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
            if done.returncode:
                raise BrokerUnavailableError(f"Maven could not fetch Kafka:\n{(done.stdout + done.stderr)[:1500]}")
            Path(scratch, "jars").rename(jars)
    return jars
