"""The phrases by which a user shows doubt."""

from typing import Literal

from pydantic import Field, model_validator

from swarmscope.schemas.section import Section

InterruptType = Literal["intent_doubt", "goal_confusion", "drift", "alignment_check"]
Urgency = Literal["low", "medium", "high", "critical"]


class Phrase(Section):
    text: str = Field(pattern=r"\w")
    type: InterruptType = "intent_doubt"
    confidence: float = Field(0.8, ge=0, le=1)
    urgency: Urgency = "medium"

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


# The published ones.
PHRASES = tuple(
    Phrase.model_validate({"text": text, "type": kind, "confidence": confidence, "urgency": urgency})
    for text, kind, confidence, urgency in (
        ("what are you trying to do", "intent_doubt", 0.95, "high"),
        ("why are you doing that", "goal_confusion", 0.90, "high"),
        ("what's your goal here", "intent_doubt", 0.88, "medium"),
        ("I don't understand what you're doing", "drift", 0.85, "high"),
        ("this doesn't make sense", "alignment_check", 0.80, "medium"),
        ("that's not what I asked for", "goal_confusion", 0.92, "critical"),
        ("stop doing that", "drift", 0.95, "critical"),
        ("go back to", "alignment_check", 0.75, "medium"),
        ("that's not the priority", "goal_confusion", 0.85, "high"),
        ("you're overthinking this", "drift", 0.70, "medium"),
        ("focus on", "alignment_check", 0.65, "low"),
        ("let's step back", "intent_doubt", 0.80, "medium"),
    )
)
# Ours, for turns that put the agent right without doubting its whole course.
CORRECTIONS = tuple(
    Phrase(text=text, type="alignment_check", confidence=0.6, urgency="low")
    for text in ("no, I meant", "that's wrong", "you've confused me")
)
