"""Takes the noise out of a bake, by letting light flow between neighbours that see each other."""

import numpy as np
from scipy.sparse import csr_array

_STEPS = 16
_QUIET = 0.02  # the relative noise at which the flow has halved


def smoothed(light: np.ndarray, variances: np.ndarray, pairs: np.ndarray, haste: int = 1) -> np.ndarray:
    """`light` has a row for each site, starting with a colour, and `variances` are of that colour's sum.

    Each of the (2, n) `pairs` trades light as fast as it is noisy, unless it differs by more than noise would
    explain. So the total stays, and so do clean shadows. Later steps trade up to `haste` times.
    """
    count, (a, b) = len(light), pairs
    unit = max(float(light[:, :3].max(initial=0)), 1e-30)
    rows = np.column_stack([variances / unit / unit, light / unit]).astype(np.float32)
    degrees = np.bincount(pairs.ravel(), minlength=count)
    most = (1 / (1 + np.maximum(degrees[a], degrees[b]))).astype(np.float32)
    order = np.argsort(a, kind="stable")
    a, b, most, starts = a[order], b[order], most[order], np.r_[0, np.cumsum(np.bincount(a, minlength=count))]
    traded = 0
    for step in range(_STEPS):
        level, variance = rows[:, 1:4].sum(axis=1), np.ascontiguousarray(rows[:, 0])
        here, there, noise = level[a], level[b], variance[a] + variance[b] + 1e-30
        rates = (
            noise
            / (noise + (_QUIET * (here + there)) ** 2)
            * (noise / (noise + (here - there) ** 2 / 8)) ** 2
        )
        flows = csr_array((most * rates, b, starts), (count, count))
        given = flows.sum(axis=0) + flows.sum(axis=1)
        trades = min(1 + step, haste)
        for _ in range(trades):
            rows += flows @ rows + flows.T @ rows - given[:, None] * rows
        traded += trades
        rows[:, 0] *= 1 - given * (0.75 * trades / traded)  # later trades average what is already alike
    return rows[:, 1:] * np.float32(unit)
