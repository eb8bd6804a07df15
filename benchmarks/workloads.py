"""The scenes and rays that the project and its peers are both given."""

import json
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import sandbox
from sandbox.frames.probe import placed_corners

SUN = np.array([0.5, 0.75, 0.43]) / np.linalg.norm([0.5, 0.75, 0.43])
SCENES = {
    "cornell": "interior/cornell/CornellBox-Original.obj",
    "kitchen": "interior/kitchen/kitchen.glb",
    "conference": "interior/conference/conference.glb",
    "staircase": "interior/staircase/staircase.glb",
    "san_francisco": "outdoor/san_francisco/san_francisco.glb",
    "munich": "outdoor/munich/munich.glb",
    "lost_empire": "outdoor/lost_empire/lost_empire.obj",
}


TUNED = ("kitchen", "conference", "staircase", "san_francisco", "world")
HELD_OUT = ("munich", "lost_empire")
MOST_FLAT = 20_000_000  # triangles over all instances; of more, a peer is given the instances


def load_view(assets: Path, name: str, made_plain: bool = True) -> tuple[sandbox.Scene, sandbox.Camera]:
    """A scene with the camera that comes with it. `courtyard` and `world` are the project's own."""
    if name == "world":
        world = sandbox.worlds.open_world(seed=1)
        path = sandbox.paths.walk(world, frames=9)
        return plain(world, glows=False) if made_plain else world, path[4]
    own = name == "courtyard"
    path = Path(__file__).parents[1] / "data/courtyard.glb" if own else assets / "scenes" / SCENES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sandbox.SceneWarning)
        scene = sandbox.load(path)
    view = vars(scene.cameras[0]) if own else json.loads(path.with_name("view.json").read_text())
    return plain(scene) if made_plain else scene, sandbox.Camera(view["eye"], view["target"], view["fov"])


def plain(scene: sandbox.Scene, glows: bool = True) -> sandbox.Scene:
    """The same geometry, flat, opaque and Lambertian: what any renderer models alike.

    Mitsuba's instances cannot glow.
    """
    materials = {
        m: sandbox.Material(
            m.name, diffuse=tuple(np.minimum(m.diffuse, 0.8)), emission=np.multiply(m.emission, glows)
        )
        for m in scene.materials
    }
    meshes = [
        replace(
            mesh, materials=tuple(materials[m] for m in mesh.materials), normals=None, uvs=None, colours=None
        )
        for mesh in scene.meshes
    ]
    return sandbox.Scene(meshes, scene.instance_mesh, scene.transforms, name=scene.name)


@dataclass
class Soup:
    """Every instance's triangles in world space."""

    positions: np.ndarray
    triangles: np.ndarray
    materials: np.ndarray  # into the scene's


def soup(scene: sandbox.Scene) -> Soup:
    positions, triangles, materials, first = [], [], [], 0
    index = {material: number for number, material in enumerate(scene.materials)}
    for number, transform in zip(scene.instance_mesh, scene.transforms, strict=True):
        mesh = scene.meshes[number]
        positions.append(mesh.positions @ transform[:3, :3].T + transform[:3, 3])
        triangles.append(mesh.triangles + first)
        ids = np.zeros(len(mesh.triangles), int) if mesh.material_ids is None else mesh.material_ids
        materials.append(np.array([index[material] for material in mesh.materials])[ids])
        first += len(mesh.positions)
    return Soup(np.concatenate(positions), np.concatenate(triangles), np.concatenate(materials))


def camera_directions(camera: sandbox.Camera, size: tuple[int, int]) -> np.ndarray:
    """Through the pixels' centres, row by row from the top, a unit long along the view's axis."""
    width, height = size
    y, x = np.mgrid[:height, :width] + 0.5
    step = 2 * np.tan(np.radians(camera.fov) / 2) / height
    across = np.stack([(x - width / 2) * step, (height / 2 - y) * step, np.ones_like(x)], axis=-1)
    return across.reshape(-1, 3) @ camera.axes()


def bounce(
    scene: sandbox.Scene, origins: np.ndarray, directions: np.ndarray, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A cosine-distributed ray from just off each surface that these rays hit, in their order."""
    hits = sandbox.RayCaster(scene).intersect(origins, directions)
    met = hits.hit
    a, b, c = placed_corners(scene, hits.instance[met], hits.triangle[met]).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    normals *= -np.sign((normals * directions[met]).sum(axis=1, keepdims=True))
    points = a + hits.barycentrics[met, :1] * (b - a) + hits.barycentrics[met, 1:] * (c - a)
    sphere = np.random.default_rng(seed).normal(size=normals.shape)
    turned = normals + 0.9999 * sphere / np.linalg.norm(sphere, axis=1, keepdims=True)
    lift = 1e-5 * np.abs(scene.bounds).max()
    return np.float32(points + lift * normals), np.float32(
        turned / np.linalg.norm(turned, axis=1, keepdims=True)
    )
