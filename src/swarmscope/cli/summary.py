"""Output records, for a person at a terminal."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from swarmscope.cli.terminal import plain

_SHOWN = 30  # rows of a table
_EXAMPLES = 10
_UNREAD_TO_WARN = 3
_STYLES = {"critical": "bold red", "warning": "bold yellow", "resolved": "green"}


def print_alert(screen: Console, alert: Mapping[str, Any], excerpts: int = 2) -> None:
    label = alert["severity"] if alert["state"] == "firing" else "resolved"
    place = "/".join(plain(part) for part in (alert["swarm"], alert["run"]) if part)
    screen.print(Text.assemble((f"{label.upper():9}", _STYLES[label]), (alert["detector"], "bold"), f"  {place}"))
    screen.print(Padding(plain(alert["summary"]), (0, 0, 0, 9), expand=False))
    if alert["state"] == "firing" and excerpts:
        for line in [line for line in alert["evidence"] if line["implicated"]][-excerpts:]:
            quote = plain(f"{line['agent']}: {'(no text)' if line['excerpt'] is None else line['excerpt']}")
            screen.print(f"{'':9}> {quote}", style="dim", no_wrap=True, overflow="ellipsis")


def _print_unread(screen: Console, swarm: str, counts: Mapping[str, int]) -> None:
    languages = {name.removeprefix("language."): n for name, n in counts.items() if name.startswith("language.")}
    languages.pop("und", None)  # undetermined
    if sum(languages.values()) >= _UNREAD_TO_WARN:
        screen.print(
            f"{plain(swarm)}: {counts['unread_messages']} of {counts['messages']} messages are in a language that the "
            f"model does not know ({', '.join(sorted(languages))}), so drift in them is missed. See docs/languages.md."
        )


class Summary:
    def __init__(self) -> None:
        self._types: Counter[str] = Counter()
        self._statuses: dict[str, Counter[str]] = defaultdict(Counter)
        self._incidents: dict[str, Mapping[str, Any]] = {}
        self._resolved: set[str] = set()
        self._rules: dict[str, Counter[str]] = defaultdict(Counter)
        self._counts: dict[str, Mapping[str, int]] = {}
        self._r4: dict[str, Mapping[str, Any]] = {}

    def add(self, record: Mapping[str, Any]) -> None:
        self._types[record["type"]] += 1
        if record["type"] == "verdict":
            self._statuses[record["detector"]][record["status"]] += 1
            if record["detector"] == "rule":
                self._rules[record["rule"]][record["status"]] += 1
        elif record["type"] == "metrics":
            self._r4[record["swarm"]] = record["r4"]
            self._counts[record["swarm"]] = record["counts"]
        elif record["type"] == "alert" and record["state"] == "firing":
            self._incidents[record["incident"]] = record
        elif record["type"] == "alert":
            self._resolved.add(record["incident"])

    def print_incidents(self, screen: Console) -> None:
        """The causes, and then their incidents: all if they are few, and else an example of each."""
        by_cause: dict[tuple[str, str, str], list[Mapping[str, Any]]] = defaultdict(list)
        for alert in self._incidents.values():
            by_cause[alert["swarm"], alert["detector"], alert["cause"]].append(alert)
        ranked = sorted(by_cause.items(), key=lambda item: -len(item[1]))
        if not ranked:
            return
        table = Table("Incidents", "Critical", "Cause", "Swarm", box=box.SIMPLE_HEAD)
        for (swarm, detector, cause), alerts in ranked[:_SHOWN]:
            critical = sum(alert["severity"] == "critical" for alert in alerts)
            table.add_row(str(len(alerts)), str(critical), Text(plain(f"{detector}: {cause}")), Text(plain(swarm)))
        screen.print(table)
        if len(ranked) > _SHOWN:
            screen.print(f"... and {len(ranked) - _SHOWN} more causes")
        few = len(self._incidents) <= _SHOWN
        if not few:
            screen.print("An example of each of the main causes:")
        examples = (alert for _, alerts in ranked for alert in (alerts if few else alerts[:1]))
        for alert in islice(examples, _SHOWN if few else _EXAMPLES):
            print_alert(screen, alert)

    def print_totals(self, screen: Console, events: int) -> None:
        if self._statuses:
            table = Table("Detector", "Verdicts", box=box.SIMPLE_HEAD)
            for detector, statuses in self._statuses.items():
                table.add_row(detector, ", ".join(f"{count} {status}" for status, count in statuses.most_common()))
            screen.print(table)
        if self._rules:
            table = Table("Rule", "Matched", "Below its count", box=box.SIMPLE_HEAD)
            for rule, statuses in self._rules.items():
                table.add_row(plain(rule), str(statuses["matched"]), str(statuses["counted"]))
            screen.print(table)
        if self._r4:
            names = ("n_eff", "i_ratio", "d_sem", "sigma_coh")
            table = Table("Swarm", *names, "In R4 region", box=box.SIMPLE_HEAD)
            for swarm, r4 in list(self._r4.items())[:_SHOWN]:
                figures = ("-" if r4[name] is None else f"{r4[name]:.2f}" for name in names)
                table.add_row(plain(swarm), *figures, {True: "yes", False: "no", None: "unknown"}[r4["in_region"]])
            screen.print(table)
        for swarm, counts in list(self._counts.items())[:_SHOWN]:
            _print_unread(screen, swarm, counts)
        screen.print(
            f"Events: {events}. Incidents: {len(self._incidents)}, of which still open: "
            f"{len(self._incidents.keys() - self._resolved)}. Review requests: {self._types['review_request']}. "
            f"Rejected: {self._types['rejected']}."
        )
