"""How every Kafka client here connects."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, NodeNotReadyError
from aiokafka.partitioner import DefaultPartitioner, murmur2
from tenacity import AsyncRetrying, retry_if_exception_type, wait_fixed

from swarmscope.bus.headers import TolerantConsumer
from swarmscope.bus.tokens import TokenError, Tokens
from swarmscope.schemas.addresses import is_loopback
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.schemas.worker_settings import KafkaSettings
from swarmscope.settings import Settings

METADATA_MS = 10_000  # how soon a reader notices added partitions
_IS_IT_RUNNING = "Check that it is running, or start one with `swarmscope up`."


class BrokerError(SwarmscopeError):
    """Kafka could not be reached, or refused a request."""


def tls_context(kafka: KafkaSettings) -> ssl.SSLContext | None:
    if not (kafka.tls or kafka.ca_file or kafka.cert_file):
        return None
    try:
        context = ssl.create_default_context(cafile=kafka.ca_file)
        if kafka.cert_file:
            context.load_cert_chain(kafka.cert_file, kafka.key_file)
    except OSError as error:
        raise SettingsError(f"cannot load kafka.ca_file, kafka.cert_file or kafka.key_file: {error}") from error
    return context


def client_options(settings: Settings) -> dict[str, Any]:
    kafka = settings.kafka
    context = tls_context(kafka)
    protocol = "SSL" if context else "PLAINTEXT"
    options = {"bootstrap_servers": settings.broker, "client_id": "swarmscope", "ssl_context": context}
    if kafka.sasl_mechanism is None:
        return options | {"security_protocol": protocol}
    options |= {"security_protocol": f"SASL_{protocol}", "sasl_mechanism": kafka.sasl_mechanism}
    if kafka.sasl_password is None:
        return options | {"sasl_oauth_token_provider": Tokens(kafka)}
    password = kafka.sasl_password.get_secret_value()
    return options | {"sasl_plain_username": kafka.sasl_username, "sasl_plain_password": password}


@asynccontextmanager
async def admin_client(settings: Settings) -> AsyncIterator[Any]:
    """Waits for a broker that is still starting, for `kafka.connect_seconds`."""
    options = client_options(settings)
    causes: list[object] = ["no answer"]
    retrying = AsyncRetrying(
        retry=retry_if_exception_type((KafkaError, OSError)),
        wait=wait_fixed(0.5),
        after=lambda attempt: causes.append(attempt.outcome and attempt.outcome.exception()),
    )
    try:
        async with asyncio.timeout(settings.kafka.connect_seconds):
            admin: Any = await retrying(_connect_admin, options)
    except TimeoutError:
        protocol = options["security_protocol"]
        is_local = protocol == "PLAINTEXT" and is_loopback(settings.broker.rpartition(":")[0])
        advice = _IS_IT_RUNNING if is_local else "Check the address, and the TLS and SASL settings."
        raise BrokerError(f"cannot reach Kafka at {settings.broker} over {protocol} ({causes[-1]}). {advice}") from None
    try:
        yield admin
    finally:
        await admin.close()


async def _connect_admin(options: dict[str, Any]) -> Any:
    if tokens := options.get("sasl_oauth_token_provider"):
        await tokens.token()  # aiokafka would only say that it could not connect
    admin = AIOKafkaAdminClient(**options)
    try:
        await admin.start()
        if tokens:
            await _check_token_was_taken(admin)
    except BaseException:
        await admin.close()
        raise
    return admin


async def _check_token_was_taken(admin: Any) -> None:
    """aiokafka takes a broker's refusal of a token for a success, and is then left without any broker."""
    try:
        await admin.describe_topics([])
    except NodeNotReadyError:
        raise TokenError("the broker did not accept the token") from None


@lru_cache(maxsize=4096)
def _hash_of(key: bytes) -> int:
    return int(murmur2(key)) & 0x7FFFFFFF


def partition_of(key: bytes | None, partitions: list[int], available: list[int]) -> int:
    """aiokafka's own choice, without hashing the same key in Python for each record."""
    if key is None:
        return int(DefaultPartitioner()(key, partitions, available))
    return partitions[_hash_of(key) % len(partitions)]


def new_producer(settings: Settings, **options: Any) -> Any:
    """Idempotent, so that a retry neither repeats nor reorders records."""
    options |= {"enable_idempotence": True, "linger_ms": 2, "partitioner": partition_of}
    return AIOKafkaProducer(**client_options(settings), **options)


def new_reader(settings: Settings, **options: Any) -> Any:
    """A consumer outside any group, for partitions that are assigned by hand."""
    defaults = {"auto_offset_reset": "earliest", "isolation_level": "read_committed", "fetch_max_wait_ms": 100}
    defaults["metadata_max_age_ms"] = METADATA_MS
    return TolerantConsumer(**client_options(settings), enable_auto_commit=False, **defaults | options)


@asynccontextmanager
async def started(client: Any) -> AsyncIterator[Any]:
    """Unlike the clients' own `async with`, this also closes one that failed to start, and never hangs on exit."""
    try:
        await client.start()
        yield client
    finally:
        await close(client)


async def close(client: Any) -> None:
    # A producer flushes when it stops, and would wait for ever for a broker that is gone.
    await asyncio.wait([asyncio.ensure_future(client.stop())], timeout=5)
