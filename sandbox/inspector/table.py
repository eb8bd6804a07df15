"""A row for each instance: its bytes and its trees at one frame, and what met it along the path."""

import numpy as np
import pandas as pd

from kernels.core.levels import NO_SHAPE
from sandbox.inspector.accounts import Accounts, Holding
from sandbox.inspector.audit import names_of
from sandbox.inspector.evidence import Evidence, distances
from sandbox.inspector.trees import Trees
from sandbox.scene.camera import Camera
from sandbox.scene.scene import Scene
from sandbox.streaming.streamer import Streamer


def instance_table(
    scene: Scene, streamer: Streamer, player: Camera, evidence: Evidence, flagged: pd.DataFrame
) -> pd.DataFrame:
    count, source, bounds = len(scene.instance_mesh), streamer.source, streamer.bounds
    firsts = np.searchsorted(source, np.arange(count))
    centres = (np.minimum.reduceat(bounds[:, 0], firsts) + np.maximum.reduceat(bounds[:, 1], firsts)) / 2
    along = {name: getattr(evidence, name) for name in ("gi_hits", "shadow_hits", "pixels")}
    table = pd.DataFrame(
        {
            "instance": np.arange(count),
            "name": names_of(scene, range(count)),
            "mesh": scene.instance_mesh,
            **_resident(streamer, count),
            "pieces": np.bincount(source),
            **{name: np.add.reduceat(values, firsts) for name, values in along.items()},
            "frames_resident": np.maximum.reduceat(evidence.frames_held, firsts),
            "distance": np.minimum.reduceat(distances(bounds, np.array(player.eye)), firsts),
            **dict(zip("xyz", centres.T, strict=True)),
        }
    )
    faults = np.full(count, "", object)
    for fault, instances in flagged.groupby("fault", sort=False)["instance"]:
        faults[instances] = [f"{known} {fault}".lstrip() for known in faults[instances]]
    table["faults"] = faults
    return table.sort_values("bytes", ascending=False, kind="stable", ignore_index=True)


def _resident(streamer: Streamer, count: int) -> dict[str, np.ndarray]:
    """Of a piece that holds several levels, the trees' figures are of the first."""
    holding, shapes = Holding.of(streamer.residents.held), streamer.scene.shapes
    owners, is_held = streamer.source[holding.pieces], holding.shapes != NO_SHAPE
    own = holding.shapes[np.arange(len(owners)), is_held.argmax(axis=1)]
    used, places = np.unique(own, return_inverse=True)
    trees = Trees(streamer.residents.structure).quality(used)[places]
    blas, top = Accounts(streamer).shares(holding)

    def joined(join: np.ufunc, values: np.ndarray | int, start: float = 0) -> np.ndarray:
        found = np.full(count, start, np.result_type(values, start))
        join.at(found, owners, values)
        return found

    pieces, area = joined(np.add, 1), trees["area"] + 1e-300
    with np.errstate(invalid="ignore"):  # NaN for what is not resident
        cost = joined(np.add, trees["sah_cost"] * area) / joined(np.add, area)
    return {
        "bytes": joined(np.add, blas + top),
        "blas_bytes": joined(np.add, blas),
        "top_bytes": joined(np.add, top),
        "shared_by": joined(np.maximum, np.bincount(holding.shapes[is_held])[own]),
        "level": np.where(pieces, joined(np.minimum, shapes.levels[own], 2**30), -1),
        "triangles": joined(np.add, shapes.triangle_counts[own]),
        "sah_cost": cost,
        "tree_depth": joined(np.maximum, trees["depth"]),
        "nodes": joined(np.add, trees["nodes"]),
        "leaves": joined(np.add, trees["leaves"]),
        "pieces_resident": pieces,
    }
