"""Perspective cameras."""

import math

import numpy as np

from sandbox.formats.gltf.document import Document
from sandbox.scene.camera import Camera, Point


def read_cameras(document: Document, shown: list[int], world: np.ndarray) -> list[Camera]:
    """In the order of their nodes. A camera looks down its node's -Z axis, with +Y up."""
    entries = document.root.children("cameras")
    cameras = []
    for index in shown:
        node = document.nodes[index]
        if "camera" not in node:
            continue
        entry = node.follow("camera", entries)
        if not entry.choice("type", {"perspective": True, "orthographic": False}):
            document.notes["orthographic cameras"] = "left out"
            continue
        lens = entry.child("perspective")
        if not 0 < lens.number("yfov") < math.pi:
            raise lens.wrong("yfov", "between 0 and pi radians")
        _, up, back, eye = world[index, :3].T
        if not np.linalg.norm(np.cross(up, back)) > 0:
            document.notes["cameras scaled to nothing"] = "left out"
            continue
        target = eye - back / np.linalg.norm(back)
        fov = math.degrees(lens.number("yfov"))
        cameras.append(Camera(_point(eye), _point(target), fov, _point(up / np.linalg.norm(up))))
    return cameras


def _point(vector: np.ndarray) -> Point:
    x, y, z = vector.tolist()
    return x, y, z
