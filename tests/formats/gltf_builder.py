"""Small glTF documents for tests."""

import base64
import io
import json
import struct

import DracoPy
import numpy as np
import pytest
from PIL import Image

from sandbox.formats.gltf import read_gltf

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def png(colour):
    data = io.BytesIO()
    Image.new("RGBA", (2, 2), colour).save(data, "PNG")
    return data.getvalue()


class Builder:
    """Starts as one node that shows one triangle."""

    def __init__(self, folder):
        self.folder = folder
        self.binary = b""
        self.json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]}
        self.primitive = {"attributes": {"POSITION": self.accessor(TRIANGLE)}}
        self.attributes = self.primitive["attributes"]
        self.node = self.json["nodes"][0]
        self.add("meshes", primitives=[self.primitive])

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def root(self, **fields):
        index = self.add("nodes", **fields)
        self.json["scenes"][0]["nodes"].append(index)
        return index

    def view(self, data, **fields):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        self.json.setdefault("buffers", [])[:1] = [{"byteLength": len(self.binary)}]
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def accessor(self, values, dtype="f4", **fields):
        values = np.array(values, dtype).reshape(len(values), -1)
        layout = {"componentType": COMPONENTS[dtype], "type": TYPES[values.shape[1]], "count": len(values)}
        return self.add("accessors", bufferView=self.view(values.tobytes()), **layout, **fields)

    def texture(self, colour=(1, 2, 3, 4), **fields):
        return self.add("textures", source=self.add("images", bufferView=self.view(png(colour))), **fields)

    def material(self, **fields):
        self.attributes.setdefault("TEXCOORD_0", self.accessor([[0, 0], [1, 0], [0, 1]]))
        self.primitive["material"] = self.add("materials", **fields)

    def glb(self):
        text = json.dumps(self.json).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def clip(self, *channels, **fields):
        """Each channel is (node, path, times, values) and, if not linear, an interpolation."""
        samplers, targets = [], []
        for node, path, times, values, *interpolation in channels:
            output = self.accessor(np.ravel(values) if path == "weights" else values)
            targets.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": self.accessor(times), "output": output})
            samplers[-1].update(zip(["interpolation"], interpolation, strict=False))
        return self.add("animations", channels=targets, samplers=samplers, **fields)

    def draco(self, positions, triangles, others=None, **options):
        """Packs the primitive. `others` are further attributes by name; those of 8 bits are normalised.

        Gives the place of the stream in the buffer.
        """
        arrays = {name: np.array(values) for name, values in (others or {}).items()}
        ids = {name: 10 + number for number, name in enumerate(arrays)}
        generic = {ids[name]: values for name, values in arrays.items()}
        positions = np.float32(positions)
        data = DracoPy.encode(
            positions, np.array(triangles), 20, generic_attributes=generic or None, **options
        )
        ids["POSITION"] = DracoPy.decode(data).get_attribute_by_type(0)["unique_id"]
        for name, values in (arrays | {"POSITION": positions}).items():
            self.attributes[name] = self.accessor(
                values, values.dtype.str[1:], normalized=values.itemsize == 1
            )
            del self.json["accessors"][-1]["bufferView"]
        self.primitive["indices"] = self.add(
            "accessors", type="SCALAR", componentType=5125, count=np.size(triangles)
        )
        packing = {"bufferView": self.view(data), "attributes": ids}
        self.primitive["extensions"] = {"KHR_draco_mesh_compression": packing}
        return self.json["bufferViews"][-1]["byteOffset"]

    def meshopt(
        self, rows, dtype, type, mode="ATTRIBUTES", name="EXT_meshopt_compression", filter="NONE", **fields
    ):
        """An accessor in a packed view. The last of `buffers` stands for the unpacked bytes."""
        meshopt = pytest.importorskip("meshopt")
        self.view(meshopt.encode_gltf_buffer(rows, mode, version=int(name.startswith("KHR"))))
        layout = {"count": len(rows), "byteStride": rows[0].nbytes, "mode": mode, "filter": filter}
        packing = self.json["bufferViews"].pop() | layout
        self.json["buffers"][1:] = [{"byteLength": 2**20}]
        view = self.add("bufferViews", buffer=1, byteLength=rows.nbytes, extensions={name: packing})
        self.json["bufferViews"][view]["byteStride"] = rows[0].nbytes
        return self.add(
            "accessors",
            bufferView=view,
            componentType=COMPONENTS[dtype],
            type=type,
            count=len(rows),
            **fields,
        )

    def light(self, **fields):
        """The extensions of a node that holds it."""
        lights = self.json.setdefault("extensions", {"KHR_lights_punctual": {"lights": []}})
        lights["KHR_lights_punctual"]["lights"].append(fields)
        return {"KHR_lights_punctual": {"light": len(lights["KHR_lights_punctual"]["lights"]) - 1}}

    def write(self, data=None):
        path = self.folder / "model.glb"
        path.write_bytes(self.glb() if data is None else data)
        return path

    def read(self, data=None, **choices):
        return read_gltf(self.write(data), **choices)

    def read_as_text(self, uri):
        self.json["buffers"][0]["uri"] = uri
        path = self.folder / "model.gltf"
        path.write_text(json.dumps(self.json), encoding="utf-8-sig")
        return read_gltf(path)


def world_triangles(scene):
    """(triangles, 3, 3) over all instances."""
    placed = []
    for index, transform in zip(scene.instance_mesh, scene.transforms, strict=True):
        mesh = scene.meshes[index]
        placed.append(mesh.positions[mesh.triangles] @ transform[:3, :3].T + transform[:3, 3])
    return np.concatenate(placed)
