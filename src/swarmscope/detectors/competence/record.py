"""An agent's record of decisions and feedback: its statistics, calibrated confidence and tuned thresholds."""

from typing import Any

import numpy as np
from msgspec import field

from swarmscope.detectors.competence import CompetenceStatistics
from swarmscope.engine.outputs import rounded
from swarmscope.engine.state import Array, State, SwarmState

FEEDBACK_KEPT = 1000
_FALSE_ACCEPT_TARGET = 0.05
_CORRECT_REFUSAL_TARGET = 0.95
_BANDWIDTH = 0.1
_PRIOR_WEIGHT = 5
_MIN_FEEDBACK = 30
_TUNING_STEP = 0.005


class TrackRecord(State, tag="competence.record"):
    evaluations: int = 0
    total_c: float = 0.0
    refusals: dict[str, int] = {}
    shift: float = 0.0
    # The latest feedback: each query's C, whether it was accepted, and whether the answer was or would be right.
    scores: Array = field(default_factory=lambda: np.zeros(0))
    accepted: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))
    correct: Array = field(default_factory=lambda: np.zeros(0, dtype=bool))

    def note_decision(self, c: float, reason: str | None) -> None:
        self.evaluations += 1
        self.total_c += c
        if reason:
            self.refusals[reason] = self.refusals.get(reason, 0) + 1

    def note_feedback(self, c: float, accepted: bool, correct: bool, max_shift: float) -> None:
        self.scores = np.append(self.scores, c)[-FEEDBACK_KEPT:]
        self.accepted = np.append(self.accepted, accepted)[-FEEDBACK_KEPT:]
        self.correct = np.append(self.correct, correct)[-FEEDBACK_KEPT:]
        if len(self.scores) >= _MIN_FEEDBACK:
            false_accepts, correct_refusals = self._rates()
            # Only a mistake of the kind that is over its target moves the thresholds. Wrong answers come first.
            if (false_accepts or 0) >= _FALSE_ACCEPT_TARGET:
                self.shift += _TUNING_STEP * (accepted and not correct)
            elif correct_refusals is not None and correct_refusals <= _CORRECT_REFUSAL_TARGET:
                self.shift -= _TUNING_STEP * (correct and not accepted)
            self.shift = min(max_shift, max(-max_shift, self.shift))

    def confidence(self, c: float) -> float:
        """How often answers were right at about this score. Without feedback, the score itself."""
        weights = np.exp(-0.5 * ((self.scores - c) / _BANDWIDTH) ** 2)
        return float((weights @ self.correct + _PRIOR_WEIGHT * c) / (weights.sum() + _PRIOR_WEIGHT))

    def statistics(self) -> CompetenceStatistics:
        false_accepts, correct_refusals = self._rates()
        met = None
        if false_accepts is not None and correct_refusals is not None:
            met = false_accepts < _FALSE_ACCEPT_TARGET and correct_refusals > _CORRECT_REFUSAL_TARGET
        return CompetenceStatistics(
            evaluations=self.evaluations,
            refusal_rate=round(sum(self.refusals.values()) / max(1, self.evaluations), 6),
            mean_c=round(self.total_c / max(1, self.evaluations), 6),
            refusals=dict(self.refusals),
            feedback=len(self.scores),
            false_accept_rate=rounded(false_accepts),
            correct_refusal_rate=rounded(correct_refusals),
            targets_met=met,
        )

    def _rates(self) -> tuple[float | None, float | None]:
        """The share of answers that were wrong, among accepted queries and among refused ones."""
        accepted, refused = (self.correct[chosen] for chosen in (self.accepted, ~self.accepted))
        return _share_wrong(accepted), _share_wrong(refused)


def _share_wrong(correct: Array) -> float | None:
    return (len(correct) - np.count_nonzero(correct)) / len(correct) if len(correct) else None


def history(state: SwarmState) -> dict[str, Any]:
    records = {name: state.peek((kind, name))[TrackRecord] for kind, name in state.scope_keys() if kind == "agent"}
    return {"competence": {name: one.statistics().model_dump() for name, one in records.items() if one.evaluations}}
