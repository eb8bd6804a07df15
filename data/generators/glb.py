"""Writes the small part of glTF that the courtyard needs."""

import io
import json
import math
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from sandbox.scene.camera import Camera
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh


@dataclass(eq=False)
class Part:
    """One glTF mesh, made of pieces with one material each."""

    name: str
    pieces: list[Mesh]


Placed = tuple[Part, np.ndarray]


def encode_glb(placed: Iterable[Placed], camera: Camera) -> bytes:
    writer = _Writer()
    for part, matrix in placed:
        writer.add("nodes", mesh=writer.mesh(part), matrix=_columns(matrix))
    pose = np.eye(4)
    pose[:3] = np.c_[camera.axes().T * (1, 1, -1), camera.eye]
    lens = {"yfov": math.radians(camera.fov), "aspectRatio": 16 / 9, "znear": 0.05}
    last = writer.add(
        "nodes", camera=writer.add("cameras", type="perspective", perspective=lens), matrix=_columns(pose)
    )
    writer.add("scenes", nodes=list(range(last + 1)))
    writer.add("buffers", byteLength=len(writer.binary))
    text = json.dumps(writer.document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(writer.binary), b"BIN\0") + writer.binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _columns(matrix: np.ndarray) -> list[float]:
    return [int(value) if value.is_integer() else value for value in matrix.T.round(6).ravel().tolist()]


class _Writer:
    def __init__(self) -> None:
        self.document: dict[str, Any] = {
            "asset": {"version": "2.0", "generator": "data/generators/courtyard.py"},
            "extensionsUsed": ["KHR_materials_specular"],
            "scene": 0,
        }
        self.binary = bytearray()
        self._written: dict[Part | Material | Texture, int] = {}

    def add(self, kind: str, **fields: Any) -> int:
        self.document.setdefault(kind, []).append(fields)
        return len(self.document[kind]) - 1

    def mesh(self, part: Part) -> int:
        if part not in self._written:
            groups: dict[tuple[Material, bool], list[Mesh]] = {}
            for piece in part.pieces:
                groups.setdefault((piece.materials[0], piece.normals is None), []).append(piece)
            primitives = [self._primitive(pieces) for pieces in groups.values()]
            self._written[part] = self.add("meshes", name=part.name, primitives=primitives)
        return self._written[part]

    def _primitive(self, pieces: list[Mesh]) -> dict[str, Any]:
        material = pieces[0].materials[0]
        wanted = {"POSITION": "positions"}
        if pieces[0].normals is not None:
            wanted["NORMAL"] = "normals"
        if material.diffuse_texture:
            wanted["TEXCOORD_0"] = "uvs"
        attributes = {}
        for key, field in wanted.items():
            values = np.concatenate([getattr(piece, field) for piece in pieces]).round(6).astype("<f4")
            limits = (
                {"min": values.min(0).tolist(), "max": values.max(0).tolist()} if key == "POSITION" else {}
            )
            attributes[key] = self._accessor(
                values, componentType=5126, type=f"VEC{values.shape[1]}", **limits
            )
        starts = np.cumsum([0] + [len(piece.positions) for piece in pieces])
        corners = np.concatenate(
            [piece.triangles + start for piece, start in zip(pieces, starts, strict=False)]
        )
        indices = self._accessor(corners.ravel().astype("<u2"), componentType=5123, type="SCALAR")
        return {"attributes": attributes, "indices": indices, "material": self._material(material)}

    def _material(self, material: Material) -> int:
        if material not in self._written:
            pbr: dict[str, Any] = {
                "baseColorFactor": [*material.diffuse, 1],
                "metallicFactor": material.metallic,
                "roughnessFactor": material.roughness,
            }
            fields = {
                "name": material.name,
                "pbrMetallicRoughness": pbr,
                "alphaMode": material.alpha_mode.upper(),
                "doubleSided": material.two_sided,
                "extensions": {"KHR_materials_specular": {"specularFactor": material.specular[0] / 0.04}},
            }
            if material.diffuse_texture:
                pbr["baseColorTexture"] = {"index": self._texture(material.diffuse_texture)}
            if material.normal_texture:
                fields["normalTexture"] = {"index": self._texture(material.normal_texture)}
            self._written[material] = self.add("materials", **fields)
        return self._written[material]

    def _texture(self, texture: Texture) -> int:
        if texture not in self._written:
            image, data = Image.fromarray(texture.pixels), io.BytesIO()
            if image.getcolors(16) or texture.pixels[..., 3].min() < 255:  # flat colours, or a mask
                kind = "image/png"
                image.save(data, "PNG", optimize=True)
            else:
                kind = "image/jpeg"
                image.convert("RGB").save(data, "JPEG", quality=85, subsampling=0, optimize=True)
            source = self.add(
                "images", name=texture.name, mimeType=kind, bufferView=self._view(data.getvalue())
            )
            wrap_s, wrap_t = (
                {"repeat": 10497, "clamp": 33071, "mirror": 33648}[mode] for mode in texture.wrap
            )
            sampler = self.add("samplers", wrapS=wrap_s, wrapT=wrap_t)
            self._written[texture] = self.add("textures", source=source, sampler=sampler)
        return self._written[texture]

    def _accessor(self, values: np.ndarray, **fields: Any) -> int:
        return self.add("accessors", bufferView=self._view(values.tobytes()), count=len(values), **fields)

    def _view(self, data: bytes) -> int:
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.binary), byteLength=len(data))
        self.binary += data + bytes(-len(data) % 4)
        return index
