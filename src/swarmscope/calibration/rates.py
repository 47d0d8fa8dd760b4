"""Counts, with their uncertainty."""

from math import sqrt

from pydantic import BaseModel, computed_field

_Z = 1.959964


class Rate(BaseModel):
    count: int
    of: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays sound for small counts and for none."""
        if not self.of:
            return 0.0, 1.0
        share, widened = self.count / self.of, self.of + _Z**2
        centre = (self.count + _Z**2 / 2) / widened
        half = _Z * sqrt(self.of * share * (1 - share) + _Z**2 / 4) / widened
        return max(0.0, centre - half), min(1.0, centre + half)

    def per_thousand(self) -> str:
        low, high = self.interval
        return "-" if self.value is None else f"{1000 * self.value:.0f} ({1000 * low:.0f} to {1000 * high:.0f})"

    def percent(self) -> str:
        low, high = self.interval
        return "-" if self.value is None else f"{self.value:.0%}, {self.count} of {self.of} ({low:.0%} to {high:.0%})"
