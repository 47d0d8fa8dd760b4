"""The settings of all that is not a detector."""

import re
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_cache_path
from pydantic import Field, field_validator

from swarmscope.schemas.alerting_settings import AlertingSettings
from swarmscope.schemas.dashboard_settings import DashboardSettings
from swarmscope.schemas.embedding_settings import EmbeddingSettings
from swarmscope.schemas.engine_settings import (
    ActivitySettings,
    Enforceable,
    GateSettings,
    IncidentSettings,
    LimitSettings,
)
from swarmscope.schemas.gateway_settings import GatewaySettings
from swarmscope.schemas.input_settings import InputSettings, RedactionSettings
from swarmscope.schemas.judge_settings import JudgeSettings
from swarmscope.schemas.records import Mode
from swarmscope.schemas.rule_settings import Rule
from swarmscope.schemas.sdk_settings import SdkSettings
from swarmscope.schemas.section import Section
from swarmscope.schemas.tool_settings import Tool
from swarmscope.schemas.worker_settings import KafkaSettings, MetricsSettings, WorkerSettings


class CoreSettings(Section):
    """All settings but the detectors' own, which `swarmscope.settings` adds."""

    broker: str = "127.0.0.1:9092"
    """Kafka's address, or several with commas between."""
    mode: Mode = "monitor"
    """`monitor` holds nothing. `enforce` lets every detector hold actions."""
    profile: Literal["accurate", "fast"] = "accurate"
    """`fast` uses static token vectors for all but memories and queries."""
    alert_on_raw_drop: bool = False
    """Alert on every drop of R, without waiting for other evidence."""
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("swarmscope"))
    """Holds the development broker, the dashboard's database and prepared models. By default, the user's cache."""
    plugins: list[Enforceable] = Field(default_factory=list)
    """The installed [plug-ins](writing-a-detector.md) to run. Each has its settings under its name."""
    rules: tuple[Rule, ...] = Field(default_factory=tuple)
    """Your own [rules](detectors/rule.md)."""
    tools: tuple[Tool, ...] = Field(default_factory=tuple)
    """Corrections to [what swarmscope takes your tools for](tools.md)."""
    swarms: dict[str, dict[str, dict[str, Any]]] = Field(default_factory=dict)
    """For one swarm, such as `[swarms.support.loop]`: any detector's settings, the gate's or the incidents'."""

    kafka: KafkaSettings = KafkaSettings()
    worker: WorkerSettings = WorkerSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    input: InputSettings = InputSettings()
    redaction: RedactionSettings = RedactionSettings()
    metrics: MetricsSettings = MetricsSettings()
    dashboard: DashboardSettings = DashboardSettings()
    alerting: AlertingSettings = AlertingSettings()
    gateway: GatewaySettings = GatewaySettings()
    sdk: SdkSettings = SdkSettings()
    limits: LimitSettings = LimitSettings()
    incidents: IncidentSettings = IncidentSettings()
    activity: ActivitySettings = ActivitySettings()
    judge: JudgeSettings = JudgeSettings()
    gate: GateSettings = GateSettings()

    @field_validator("broker")
    @classmethod
    def _check_broker(cls, addresses: str) -> str:
        parts = [address.strip() for address in addresses.split(",")]
        for address in parts:
            match = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", address)
            if not match or not 0 < int(match[1]) < 65536:
                raise ValueError("must be HOST:PORT")
        return ",".join(parts)

    def mode_for(self, swarm: str, detector: str) -> Mode:
        if swarm in self.gate.enforce:
            return "enforce" if detector in self.gate.enforce[swarm] else "monitor"
        return self.mode
