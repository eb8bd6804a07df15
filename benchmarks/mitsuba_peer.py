"""The same plain scenes and pictures in Mitsuba 3, whose variant the caller has set."""

from typing import Any

import mitsuba as mi
import numpy as np

import sandbox
from benchmarks.workloads import MOST_FLAT, SUN, soup


def mesh_of(positions: np.ndarray, triangles: np.ndarray, **parts: Any) -> Any:
    used, corners = np.unique(triangles, return_inverse=True)
    properties = mi.Properties()
    for name, part in parts.items():
        properties[name] = mi.load_dict(part)
    mesh = mi.Mesh("mesh", len(used), len(triangles), props=properties)
    parameters = mi.traverse(mesh)
    parameters["vertex_positions"] = np.float32(positions[used]).ravel()
    parameters["faces"] = np.uint32(corners).ravel()
    parameters.update()
    return mesh


def _rgb(value: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": [float(channel) for channel in np.broadcast_to(value, 3)]}


def _bsdf(material: sandbox.Material) -> dict[str, Any]:
    return {"type": "twosided", "inner": {"type": "diffuse", "reflectance": _rgb(material.diffuse)}}


def _flat_shapes(scene: sandbox.Scene) -> dict[str, Any]:
    """One mesh for each material, which is what Mitsuba traces fastest."""
    world, parts = soup(scene), {}
    for index in np.unique(world.materials):
        material, triangles = scene.materials[index], world.triangles[world.materials == index]
        if not any(material.emission):
            parts[f"mesh{index}"] = mesh_of(world.positions, triangles, bsdf=_bsdf(material))
            continue
        # Mitsuba's emitters have one side, so each gets a back: a copy turned over, a hair behind it.
        a, b, c = world.positions[triangles.T]
        normals = np.cross(b - a, c - a)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        lift = 2e-5 * np.abs(scene.bounds).max() * normals
        corners = np.stack([a, b, c, a - lift, c - lift, b - lift], axis=1).reshape(-1, 3)
        emitter = {"type": "area", "radiance": _rgb(material.emission)}
        parts[f"mesh{index}"] = mesh_of(
            corners, np.arange(len(corners)).reshape(-1, 3), bsdf=_bsdf(material), emitter=emitter
        )
    return parts


def shapes_of(scene: sandbox.Scene) -> dict[str, Any]:
    """Flat, if that fits in memory. Otherwise only the meshes that are placed once are."""
    if scene.triangle_count <= MOST_FLAT:
        return _flat_shapes(scene)
    repeated = np.bincount(scene.instance_mesh)[scene.instance_mesh] > 1
    parts = _flat_shapes(
        sandbox.Scene(scene.meshes, scene.instance_mesh[~repeated], scene.transforms[~repeated])
    )
    groups = {
        mesh: mi.load_dict({"type": "shapegroup", **_flat_shapes(sandbox.Scene(scene.meshes[mesh]))})
        for mesh in np.unique(scene.instance_mesh[repeated])
    }
    parts |= {f"group{mesh}": group for mesh, group in groups.items()}
    for i in np.flatnonzero(repeated):
        placing = mi.ScalarTransform4f(scene.transforms[i].tolist())
        parts[f"instance{i}"] = {
            "type": "instance",
            "to_world": placing,
            "group": groups[scene.instance_mesh[i]],
        }
    return parts


def scene_of(
    scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int], bounces: int, sun: float, sky: Any
) -> Any:
    """The sun stands at SUN."""
    parts: dict[str, Any] = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": bounces + 2},
        "sensor": {
            "type": "perspective",
            "fov": camera.fov,
            "fov_axis": "y",
            "near_clip": 1e-3,
            "far_clip": 1e6,
            "to_world": mi.ScalarTransform4f().look_at(
                list(camera.eye), list(camera.target), list(camera.up)
            ),
            "film": {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "box"}},
        },
    }
    if sun:
        parts["sun"] = {"type": "directional", "direction": list(-SUN), "irradiance": _rgb(sun)}
    if np.any(sky):
        parts["sky"] = {"type": "constant", "radiance": _rgb(sky)}
    return mi.load_dict(parts | shapes_of(scene))
