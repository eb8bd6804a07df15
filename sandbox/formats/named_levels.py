"""Folds instances named X_LOD0, X_LOD1 and so on into one instance whose mesh has levels."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from sandbox.scene import checks
from sandbox.scene.animation import Renumbered
from sandbox.scene.maths import cofactors
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

_LEVEL = re.compile(r"[-_. ]?(?:(?<![A-Za-z])(?i:lod)|(?<=[a-z])L(?:OD|od))[-_ ]?([0-9]{1,2})(?![0-9])")
_COPY = re.compile(r"(?:\.[0-9]+| ?\([0-9]+\))$")  # Blender's and Unity's
_COUNTER = re.compile(r"[-_ ][0-9]+$")
_RIVALS = 8  # of the nearest copies, among which a level looks for its own
_SLACK = 0.02  # of a box's diagonal, for flat ones

_Group = dict[int, list[int]]  # the instances at each level


def group_levels(scene: Scene) -> Scene:
    """A level joins the nearest finer instance of its name. One that stands elsewhere stays an instance."""
    if "lod" not in " ".join([*map(str, scene.instance_names), *(m.name for m in scene.meshes)]).lower():
        return scene
    groups = [group for group in _groups(scene) if len(group) > 1]
    if not groups:
        return scene
    places = _Places(scene)
    chains: dict[int, list[int]] = defaultdict(list)
    for group in groups:
        heads, *coarser = (np.array(group[level]) for level in sorted(group))
        for instances in coarser:
            pairs = places.pairs(heads, instances)
            for instance, head in pairs.items():
                chains[head].append(instance)
            heads = np.array([*heads, *(instance for instance in instances if instance not in pairs)])
    return _folded(scene, chains) if chains else scene


def _stem_and_level(name: str) -> tuple[str, int] | None:
    found = _LEVEL.search(name)
    if found is None:
        return None
    rest = _COUNTER.sub("", _COPY.sub("", _LEVEL.sub("", name[found.end() :])))
    return name[: found.start()] + rest, int(found[1])


def _groups(scene: Scene) -> list[_Group]:
    """Instances that the rasteriser and the rays see differently are no levels of each other."""
    names = [*map(str, scene.instance_names)]
    parsed = {name: _stem_and_level(name) for name in {*names, *(mesh.name for mesh in scene.meshes)}}
    seen = (scene.drawn + 2 * scene.traced).tolist()
    groups: dict[tuple[str, int], _Group] = defaultdict(lambda: defaultdict(list))
    plain = []
    for instance, index in enumerate(scene.instance_mesh.tolist()):
        mesh = scene.meshes[index]
        if mesh.stand_ins:
            continue
        if found := parsed[names[instance]] or parsed[mesh.name]:
            groups[found[0], seen[instance]][found[1]].append(instance)
        else:
            plain.append((instance, mesh.name))
    headless = {key for key, group in groups.items() if 0 not in group}
    for instance, mesh_name in plain if headless else ():
        name = _COPY.sub("", names[instance])
        for stem in (names[instance], name, mesh_name, _COPY.sub("", mesh_name), _COUNTER.sub("", name)):
            if (stem, seen[instance]) in headless:
                groups[stem, seen[instance]][0].append(instance)
                break
    return list(groups.values())


class _Places:
    """The box of each instance. The numbers of copies say little: Blender gives out the first free one."""

    def __init__(self, scene: Scene) -> None:
        self.transforms = scene.transforms
        boxes = np.array([(mesh.positions.min(axis=0), mesh.positions.max(axis=0)) for mesh in scene.meshes])
        low, high = boxes[scene.instance_mesh].transpose(1, 0, 2)
        linear = scene.transforms[:, :3, :3]
        self.centres = np.einsum("nij,nj->ni", linear, (low + high) / 2) + scene.transforms[:, :3, 3]
        self.reach = np.einsum("nij,nj->ni", np.abs(linear), (high - low) / 2)
        self.reach += 2 * _SLACK * np.linalg.norm(self.reach, axis=1, keepdims=True)
        self.invertible = np.linalg.det(linear) != 0
        self.rigid = np.array([mesh.rig is None for mesh in scene.meshes])[scene.instance_mesh]

    def pairs(self, heads: np.ndarray, instances: np.ndarray) -> dict[int, int]:
        """A head for each instance that finds one, and no head twice."""
        from scipy.spatial import KDTree  # slow to import

        count = min(_RIVALS, len(heads))
        gaps, nearest = KDTree(self.centres[heads]).query(self.centres[instances], count)
        coarse, fine = np.repeat(instances, count), heads[nearest.ravel()]
        alike = (self.transforms[coarse] == self.transforms[fine]).all(axis=(1, 2))
        reach = np.maximum(self.reach[coarse], self.reach[fine])
        usable = (np.abs(self.centres[coarse] - self.centres[fine]) <= reach).all(axis=1)
        # A level is moved into its head's frame, which cannot be done after a rig has deformed it.
        usable &= alike | (self.invertible[fine] & self.rigid[coarse])
        order = np.lexsort([fine, gaps.ravel(), ~alike])
        order = order[usable[order]]
        pairs, taken = {}, set()
        for instance, head in zip(coarse[order].tolist(), fine[order].tolist(), strict=True):
            if instance not in pairs and head not in taken:
                pairs[instance] = head
                taken.add(head)
        return pairs


def _folded(scene: Scene, chains: dict[int, list[int]]) -> Scene:
    meshes, mesh_of = list(scene.meshes), scene.instance_mesh.copy()
    owners = np.arange(len(mesh_of))
    made: dict[tuple[bytes, bytes], int] = {}
    for head, levels in chains.items():
        owners[levels] = head
        own, others = scene.transforms[head], scene.transforms[levels]
        matrices = np.tile(np.eye(4), (len(levels), 1, 1))
        differ = (others != own).any(axis=(1, 2))
        if differ.any():
            matrices[differ] = np.linalg.solve(own, others[differ])
        # Copies share a mesh, though their transforms were rounded to float32 one by one.
        key = mesh_of[[head, *levels]].tobytes(), (matrices.round(4) + 0.0).tobytes()
        if key not in made:
            made[key] = len(meshes)
            moved = list(map(moved_mesh, (meshes[index] for index in mesh_of[levels]), matrices))
            meshes.append(replace(meshes[mesh_of[head]], levels=tuple(moved)))
        mesh_of[head] = made[key]
    kept = np.flatnonzero(owners == np.arange(len(owners)))
    used, instance_mesh = np.unique(mesh_of[kept], return_inverse=True)
    return scene.replaced(
        meshes=[meshes[index] for index in used],
        instance_mesh=instance_mesh,
        transforms=checks.freeze(scene.transforms[kept]),
        instance_names=[scene.instance_names[instance] for instance in kept],
        tags={tag: np.isin(kept, owners[mask]) for tag, mask in scene.tags.items()},
        animation=scene.animation and Renumbered.of(scene.animation, kept),
        drawn=scene.drawn[kept],
        traced=scene.traced[kept],
    )


def moved_mesh(mesh: Mesh, matrix: np.ndarray) -> Mesh:
    if np.array_equal(matrix, np.eye(4)):
        return mesh
    linear = matrix[:3, :3]
    sign = -1 if np.linalg.det(linear) < 0 else 1
    return replace(
        mesh,
        positions=mesh.positions @ linear.T + matrix[:3, 3],
        triangles=mesh.triangles[:, ::sign],
        normals=None if mesh.normals is None else sign * mesh.normals @ cofactors(linear).T,
    )
