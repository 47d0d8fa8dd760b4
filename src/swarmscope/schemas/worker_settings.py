"""The settings of Kafka's clients and of the worker."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from swarmscope.schemas.section import Section


def _check_topic(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,230}", name):
        raise ValueError("a topic name has only letters, digits, dots, dashes and underscores")
    return name


TopicName = Annotated[str, AfterValidator(_check_topic)]


class KafkaSettings(Section):
    prefix: TopicName = "swarmscope"
    """Starts the name of every topic and consumer group."""
    input_topics: Annotated[list[TopicName], NoDecode] = Field(default_factory=list)
    """Topics of events, `PREFIX.events` by default. Publishers write to the first."""
    partitions: int = Field(6, ge=1)
    """Partitions of each new topic. It limits how many workers share a stage."""
    replication: int | None = Field(None, ge=1)
    """Copies of each new topic. By default three, or one per broker in a smaller cluster."""
    activity_days: float = Field(3, gt=0, le=36500)
    """How long a new activity topic keeps its records."""
    activity_megabytes: int = Field(512, ge=1)
    """How much each partition of a new activity topic keeps."""
    key: Literal["swarm", "run"] = "swarm"
    """`run` keys published events by swarm and run, to spread one busy swarm over intake workers."""
    tls: bool = False
    """Encrypt connections. Naming a certificate file implies it."""
    ca_file: Path | None = None
    """Certificates to trust, in place of the system's."""
    cert_file: Path | None = None
    """The client's certificate, for mutual TLS."""
    key_file: Path | None = None
    """The client's private key."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    """How to log in."""
    sasl_username: str | None = None
    """The name to log in with."""
    sasl_password: SecretStr | None = None
    """The password to log in with."""
    oauth_token_url: HttpUrl | None = None
    """For `OAUTHBEARER`: the endpoint that gives a token for a client's id and secret."""
    oauth_client_id: str | None = None
    """The client's id at that endpoint."""
    oauth_client_secret: SecretStr | None = None
    """The client's secret."""
    oauth_scope: str | None = None
    """The scope to ask for."""
    oauth_token_file: Path | None = None
    """In place of an endpoint: a file with a token that something else renews. Each new connection reads it."""
    oauth_extensions: dict[str, str] = Field(default_factory=dict)
    """SASL extensions, such as Confluent Cloud's `logicalCluster` and `identityPoolId`."""
    connect_seconds: float = Field(20, gt=0)
    """How long a command waits for the broker when it starts."""

    @field_validator("input_topics", mode="before")
    @classmethod
    def _split_topics(cls, value: object) -> object:
        return re.findall(r"[^\s,\[\]\"]+", value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        password = [self.sasl_username is not None, self.sasl_password is not None]
        endpoint = [bool(part) for part in (self.oauth_token_url, self.oauth_client_id, self.oauth_client_secret)]
        if self.sasl_mechanism == "OAUTHBEARER":
            if any(password) or endpoint != [self.oauth_token_file is None] * 3:
                raise ValueError(
                    "OAUTHBEARER takes either oauth_token_file, or oauth_token_url with oauth_client_id and "
                    "oauth_client_secret, and no sasl_username or sasl_password"
                )
        elif any(endpoint) or self.oauth_token_file:
            raise ValueError('the oauth_ settings need sasl_mechanism = "OAUTHBEARER"')
        elif password != [self.sasl_mechanism is not None] * 2:
            raise ValueError("sasl_mechanism, sasl_username and sasl_password go together")
        return self


class WorkerSettings(Section):
    batch: int = Field(128, ge=1)
    """Most records that a stage takes at a time. A swarm with more waiting has a backlog, which others pass."""
    read_ahead_megabytes: int = Field(256, ge=0)
    """Memory in which each stage holds a backlog, so as to reach other swarms' records behind it."""
    checkpoint_seconds: float = Field(5, gt=0)
    """Time between saves of state. After a crash, the records since the last one are sent again."""
    session_seconds: float = Field(10, ge=6, le=1800)
    """Silence after which a worker's partitions go to another."""
    stall_seconds: float = Field(300, gt=0)
    """A stage that makes no progress for this long ends the worker. Waiting for Kafka does not count."""


class MetricsSettings(Section):
    port: int | None = Field(None, ge=1, le=65535)
    """Where a worker serves `/metrics`, `/healthz` and `/readyz`. By default it serves nothing."""
    host: str = "127.0.0.1"
    """The address to serve them on. They have no login, and show the names of swarms and agents."""
    swarms: int = Field(100, ge=0)
    """Swarms that get series of their own. The incidents of the rest are summed under `(other)`."""
    agents: int = Field(20, ge=0)
    """Agents per swarm that get series of their own."""
    unhealthy_seconds: float = Field(60, gt=0)
    """Time without progress after which the health checks fail."""
