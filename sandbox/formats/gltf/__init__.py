"""glTF 2.0, as .gltf or .glb. docs/gltf.md lists what is read, warned about and refused."""

from sandbox.formats.gltf.reader import list_choices, read_gltf

__all__ = ["list_choices", "read_gltf"]
