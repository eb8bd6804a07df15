"""A time that stays exact in kernels, whose parameters are float32."""

from dataclasses import dataclass

from kernels.launch import func
from kernels.runtime import Wide, ti

_PERIOD = 2**24  # seconds, after which effects start again


@dataclass
class Clock:
    whole: int
    part: float

    @classmethod
    def at(cls, seconds: float) -> "Clock":
        return cls(int(seconds % _PERIOD), seconds % 1)


@func
def count_at(clock: Clock, rate: float) -> Wide:
    """The time times a rate, in double precision."""
    return (ti.f64(clock.whole) + ti.f64(clock.part)) * ti.f64(rate)


@func
def turns_at(clock: Clock, rate: float) -> float:
    """The fraction of `count_at`."""
    count = count_at(clock, rate)
    return ti.f32(count - ti.floor(count))
