"""glTF 2.0, as .gltf or .glb. docs/gltf.md lists what is read, warned about and refused."""

from sandbox.formats.gltf.reader import read_gltf

__all__ = ["read_gltf"]
