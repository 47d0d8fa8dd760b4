"""The tokens and money that one step used, as each provider spells them."""

import math
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

_MOST = 10**15
_LONGEST_NAME = 64
# Names are compared in lower case, without underscores.
_INPUT = ("inputtokens", "input", "requesttokens", "tokensin", "tokenssent")
_WHOLE_INPUT = ("prompttokens", "prompttokencount", "prompt", "promptevalcount", "inputtokencount")
# Anthropic, Bedrock and Langfuse count these beside the input. OpenAI's `cached_tokens` are already within it.
_CACHED_INPUT = (
    "cachereadinputtokens",
    "cachecreationinputtokens",
    "cachewriteinputtokens",
    "inputcachedtokens",
    "inputcacheread",
    "inputcachecreation",
    "cacheread",
    "cachewrite",
)
_OUTPUT = (
    "outputtokens",
    "completiontokens",
    "output",
    "completion",
    "candidatestokencount",
    "outputtokencount",
    "responsetokens",
    "evalcount",
    "tokensout",
    "tokensreceived",
)
_REASONING = ("thoughtstokencount", "outputreasoningtokens", "outputreasoning")  # Gemini's and Langfuse's, beside it
_TOTAL = ("totaltokens", "totaltokencount", "total", "tokens")
_COST = ("cost", "totalcost", "costusd", "totalcostusd", "responsecost")


class Usage(BaseModel):
    """What one step used. Other usual spellings, such as `prompt_tokens` and `totalCost`, are read too."""

    model_config = ConfigDict(frozen=True)

    input_tokens: int | None = Field(None, description="Cached input included.")
    output_tokens: int | None = Field(None, description="Reasoning included.")
    cost: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_spellings(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        known = ((_known(str(name)[:_LONGEST_NAME]), value) for name, value in fields.items())
        amounts = {name: amount for name, value in known if name and (amount := _amount(value)) is not None}
        if (read := _first(amounts, _WHOLE_INPUT)) is None:
            read = _with_extras(amounts, _INPUT, _CACHED_INPUT)
        written, total = _with_extras(amounts, _OUTPUT, _REASONING), _first(amounts, _TOTAL)
        if total is not None and read is None:
            read = max(total - (written or 0), 0)
        elif total is not None and read is not None and written is None:
            written = max(total - read, 0)
        return {"input_tokens": _count(read), "output_tokens": _count(written), "cost": _first(amounts, _COST)}


@lru_cache(maxsize=256)
def _known(spelling: str) -> str | None:
    name = spelling.lower().replace("_", "").replace(" ", "")
    return name if name in (*_INPUT, *_WHOLE_INPUT, *_CACHED_INPUT, *_OUTPUT, *_REASONING, *_TOTAL, *_COST) else None


def _first(amounts: dict[str, float], names: tuple[str, ...]) -> float | None:
    return amounts.get(next(filter(amounts.__contains__, names), ""))


def _with_extras(amounts: dict[str, float], names: tuple[str, ...], extras: tuple[str, ...]) -> float | None:
    parts = [part for part in (_first(amounts, names), *map(amounts.get, extras)) if part is not None]
    return sum(parts) if parts else None


def _count(amount: float | None) -> int | None:
    return None if amount is None else min(round(amount), _MOST)


def _amount(value: object) -> float | None:
    if isinstance(value, dict):
        value = value.get("total")
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        amount = float(value)
    except (ValueError, OverflowError):
        return None
    return amount if math.isfinite(amount) and 0 <= amount <= _MOST else None
