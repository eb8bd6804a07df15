"""Converts trimesh's meshes and scenes."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import trimesh

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.vertices import linear_colours
from sandbox.limits import LARGEST_NUMBER
from sandbox.scene import checks
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene


def from_trimesh(source: Any, name: str | None = None) -> Scene:
    name = name or source.metadata.get("name") or "trimesh"
    materials = _Materials()
    if not isinstance(source, trimesh.Scene):
        if not _has_triangles(source):
            kind = "a point cloud" if isinstance(source, trimesh.PointCloud) else f"a {type(source).__name__}"
            raise InputError(f"no triangles in {kind}")
        return Scene([_mesh(source, name, materials)], name=name)

    numbers: dict[Any, int] = {}
    instance_mesh, transforms, names, skipped = [], [], [], []
    for node in source.graph.nodes_geometry:
        transform, key = source.graph[node]
        if _has_triangles(source.geometry.get(key)):
            instance_mesh.append(numbers.setdefault(key, len(numbers)))
            transforms.append(transform)
            names.append(str(node))
        else:
            skipped.append(str(node))
    if not numbers:
        raise InputError("no triangles in the scene (point clouds and paths are not read)")
    if skipped:
        message = f"{name}: nodes without triangles are left out: {len(skipped)}, first {skipped[0]!r}"
        warnings.warn(message, SceneWarning, stacklevel=2)
    meshes = [_mesh(source.geometry[key], str(key), materials) for key in numbers]
    return Scene(meshes, instance_mesh, transforms, names, name=name)


def _has_triangles(geometry: object) -> bool:
    return isinstance(geometry, trimesh.Trimesh) and len(geometry.faces) > 0


def _mesh(source: trimesh.Trimesh, name: str, materials: "_Materials") -> Mesh:
    visual: Any = source.visual
    # Asking for vertex_normals would invent smooth ones. Those that were given are in the cache.
    normals = source._cache["vertex_normals"]
    if normals is not None:
        normals = np.where(np.isfinite(normals).all(axis=1, keepdims=True), normals, 0)
    uvs = colours = material_ids = None
    slots = [materials.white if visual.kind else materials.grey]
    if visual.kind == "vertex":
        colours = linear_colours(visual.vertex_colors / 255)
    elif visual.kind == "texture":
        if visual.uv is not None and len(visual.uv):
            uvs = np.asarray(visual.uv)[:, :2] * (1, -1) + (0, 1)
        if "color" in visual.vertex_attributes:  # from glTF, so already linear
            colours = trimesh.visual.to_rgba(visual.vertex_attributes["color"]) / 255
        slots = [materials.convert(m) for m in getattr(visual.material, "materials", [visual.material])]
        material_ids = visual.face_materials if len(slots) > 1 else None
    mesh = Mesh(source.vertices, source.faces, slots, material_ids, normals, uvs, colours, name)
    if max(mesh.positions.max(), -mesh.positions.min()) > LARGEST_NUMBER:
        raise InputError(f"mesh {name!r} has a vertex beyond {LARGEST_NUMBER:g}")
    return _with_face_colours(mesh, visual.face_colors) if visual.kind == "face" else mesh


def _with_face_colours(mesh: Mesh, colours: np.ndarray) -> Mesh:
    """Each triangle gets vertices of its own."""
    corners = mesh.triangles.ravel()
    return replace(
        mesh,
        positions=checks.freeze(mesh.positions[corners]),
        triangles=np.arange(len(corners)).reshape(-1, 3),
        normals=None if mesh.normals is None else mesh.normals[corners],
        colours=np.repeat(linear_colours(colours / 255), 3, axis=0),
    )


class _Materials:
    """Converts each material and image once. The source keeps them alive, so their ids are not reused."""

    def __init__(self) -> None:
        self.grey = Material()
        self.white = Material(diffuse=(1.0, 1.0, 1.0))  # under colours, which multiply it
        self._materials: dict[int, Material] = {}
        self._textures: dict[int, Texture] = {}

    def convert(self, source: Any) -> Material:
        if id(source) not in self._materials:
            physical = isinstance(source, trimesh.visual.material.PBRMaterial)
            self._materials[id(source)] = self._physical(source) if physical else self._simple(source)
        return self._materials[id(source)]

    def _texture(self, image: Any) -> Texture | None:
        if image is None:
            return None
        if id(image) not in self._textures:
            name = getattr(image, "filename", "") or image.info.get("file_path") or "image"
            self._textures[id(image)] = Texture(np.array(image.convert("RGBA")), str(name))
        return self._textures[id(image)]

    def _simple(self, source: Any) -> Material:
        """Lambertian, since trimesh fills in a grey for every colour that was not given."""
        texture = self._texture(source.image)
        if texture and texture.pixels.shape == (2, 2, 4) and (texture.pixels == (100, 100, 100, 255)).all():
            texture = None  # trimesh's stand-in for a mesh that has only texture coordinates
        colour = source.diffuse / 255
        if (source.diffuse == trimesh.visual.DEFAULT_COLOR).all():
            colour = np.array([*(self.white if texture else self.grey).diffuse, 1])
        masked = texture is not None and texture.pixels[..., 3].min() < 128
        return Material(
            source.name or "default",
            diffuse=tuple(colour[:3]),
            opacity=colour[3],
            alpha_mode="blend" if colour[3] < 1 else "mask" if masked else "opaque",
            diffuse_texture=texture,
        )

    def _physical(self, source: Any) -> Material:
        """What is not given has glTF's default."""

        def given(name: str, default: Any) -> Any:
            value = getattr(source, name)
            return default if value is None else value

        colour = given("baseColorFactor", np.full(4, 255)) / 255
        return Material(
            source.name or "default",
            diffuse=tuple(colour[:3]),
            emission=tuple(given("emissiveFactor", (0, 0, 0))),
            specular=(0.04, 0.04, 0.04),
            roughness=given("roughnessFactor", 1),
            metallic=given("metallicFactor", 1),
            opacity=colour[3],
            alpha_mode=given("alphaMode", "opaque").lower(),
            alpha_cutoff=given("alphaCutoff", 0.5),
            two_sided=given("doubleSided", False),
            diffuse_texture=self._texture(source.baseColorTexture),
            emission_texture=self._texture(source.emissiveTexture),
            metal_rough_texture=self._texture(source.metallicRoughnessTexture),
            normal_texture=self._texture(source.normalTexture),
            occlusion_texture=self._texture(source.occlusionTexture),
        )
