"""What each instance is worth to the light, as feedback has shown so far."""

import numpy as np

from sandbox.policies.traffic import Traffic

_KEPT = 0.4  # of an instance's exposure, from one period to the next
_LESSONS_KEPT = 0.9  # of what is known of a shape, from one gathering to the next
_PRIOR = 0.3  # the share of the light through its box that an untried shape is taken to change
_TRUST = 1e-3  # the exposure that counts as much as that guess
_HARM = 4.0  # a level keeps half of the worth if its error is a ray's length over this


class Worth:
    """Exposure is the light that passes an instance's box. Its shape's hits say how much of that it stops."""

    def __init__(self) -> None:
        self._exposure, self._nearness = np.zeros(0, np.float32), np.zeros(0, np.float32)  # by instance
        self._shade_met, self._exposure_met = np.zeros(0), np.zeros(0)  # by shape, while rays could meet it

    def learn(
        self, traffic: Traffic, instances: np.ndarray, shapes: np.ndarray, met: np.ndarray
    ) -> np.ndarray:
        """Gives these instances' worth. `met` says which of them rays could meet."""
        # While nothing changes, all gatherings count alike. So the noise dies away, and the choice settles.
        steady, count = traffic.repeats / (traffic.repeats + 1), len(traffic.exposure)
        kept = max(_KEPT**traffic.periods, steady) if len(self._exposure) else 0.0
        self._exposure = kept * grown(self._exposure, count) + (1 - kept) * traffic.exposure
        self._nearness = kept * grown(self._nearness, count) + (1 - kept) * traffic.nearness
        count = max(shapes.max(initial=0) + 1, len(self._shade_met))
        shade, exposure = (
            np.bincount(shapes[met], lane[instances[met]], count)
            for lane in (traffic.shade, traffic.exposure)
        )
        kept = 1.0 if traffic.repeats else _LESSONS_KEPT
        self._shade_met = kept * grown(self._shade_met, count) + shade
        self._exposure_met = kept * grown(self._exposure_met, count) + exposure
        changed = (self._shade_met + _PRIOR * _TRUST) / (self._exposure_met + _TRUST)
        return self._exposure[instances] * changed[shapes]

    def quality(self, instances: np.ndarray, groups: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """For each group of instances and each level: the share of their worth that is left at that error."""
        nearness, exposure = (
            np.bincount(groups, lane[instances]) for lane in (self._nearness, self._exposure)
        )
        return 1 / (1 + _HARM * errors * (nearness / np.maximum(exposure, 1e-30))[:, None])


def grown(array: np.ndarray, length: int, filler: int = 0) -> np.ndarray:
    return array if len(array) == length else np.pad(array, (0, length - len(array)), constant_values=filler)
