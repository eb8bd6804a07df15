"""Finding the closed surfaces among loose triangles."""

import numpy as np


def closed_parts(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (t, 3, 3) corners: 1 where one faces out of a closed part, -1 if in, or 0; and the part's box."""
    count, points = len(corners), corners.reshape(-1, 3)
    # Welded to a millionth of the whole, since the two sides of a seam seldom round alike.
    cells = np.rint(
        (points - points[:1]) * 999_983 / max(np.ptp(points, axis=0).max() if count else 0, 1e-300)
    )
    starts = np.unique(cells, axis=0, return_inverse=True)[1].reshape(-1, 3)
    ends = starts[:, (1, 2, 0)]
    edges = np.unique(np.minimum(starts, ends) * 3 * count + np.maximum(starts, ends), return_inverse=True)[
        1
    ].ravel()
    # An edge is closed if it is run along as often one way as the other.
    is_open = (np.bincount(edges, np.sign(ends - starts).ravel())[edges] != 0).reshape(-1, 3).any(axis=1)
    if np.count_nonzero(~is_open) < 4:
        return np.zeros(count), np.zeros((count, 2, 3))

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(starts.size), (starts.ravel(), ends.ravel())), shape=(3 * count, 3 * count))
    parts = connected_components(links, directed=False)[1][starts[:, 0]]
    low, high = np.full((3 * count, 3), np.inf), np.full((3 * count, 3), -np.inf)
    np.minimum.at(low, parts, corners.min(axis=1))
    np.maximum.at(high, parts, corners.max(axis=1))
    volumes = np.bincount(parts, np.linalg.det(corners - low[parts, None]))[parts]
    holds_air = np.abs(volumes) > 1e-6 * (high[parts] - low[parts]).max(axis=1) ** 3
    signs = np.sign(volumes) * holds_air * (np.bincount(parts, is_open)[parts] == 0)
    return signs, np.stack([low[parts], high[parts]], axis=1)
