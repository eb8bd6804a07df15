"""glTF's animation as the specification words it, a node and a vertex at a time. It shares accessors."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry


def sampled(times, values, interpolation, path, time):
    time = min(max(time, times[0]), times[-1])
    if interpolation == "CUBICSPLINE":
        arriving, points, leaving = values.reshape(len(times), 3, -1).transpose(1, 0, 2)
        if time == times[-1]:
            return points[-1]
        k = np.flatnonzero(times <= time)[-1]
        return CubicHermiteSpline(times[k : k + 2], points[k : k + 2], [leaving[k], arriving[k + 1]])(time)
    values = values.reshape(len(times), -1)
    if interpolation == "STEP" or len(times) == 1:
        return values[times <= time][-1]
    if path == "rotation":
        return Slerp(times, Rotation.from_quat(values))(time).as_quat()
    return np.array([np.interp(time, times, column) for column in values.T])


def posed_triangles(path, clips, time):
    """(triangles, 3, 3) in world space, for a file whose nodes are all shown."""
    document = Document(path.read_bytes(), path.parent)
    accessors, root = Accessors(document), document.root.fields
    nodes = root["nodes"]

    def read(index):
        return accessors.read(Entry({"": index}, ""), "", root["accessors"][index]["type"]).astype(float)

    for clip in (root["animations"][number] for number in clips):
        duration = max(read(sampler["input"]).max() for sampler in clip["samplers"])
        now = time % duration if time > duration else time
        for channel in clip["channels"]:
            sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
            keys = read(sampler["input"])[:, 0], read(sampler["output"]), sampler.get("interpolation")
            nodes[target["node"]][target["path"]] = sampled(*keys, target["path"], now)

    def world(index):
        node, local = nodes[index], np.eye(4)
        local[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
        local[:3, :3] *= node.get("scale", 1)
        local[:3, 3] = node.get("translation", 0)
        local = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else local
        parents = [i for i, other in enumerate(nodes) if index in other.get("children", ())]
        return world(parents[0]) @ local if parents else local

    triangles = []
    for index, node in enumerate(nodes):
        mesh = root["meshes"][node["mesh"]] if "mesh" in node else {"primitives": []}
        for primitive in mesh["primitives"]:
            attributes = primitive["attributes"]
            points = read(attributes["POSITION"])
            for n, weight in enumerate(node.get("weights", mesh.get("weights", ()))):
                points += weight * read(primitive["targets"][n]["POSITION"])
            points = np.c_[points, np.ones(len(points))]
            if "skin" in node:
                skin = root["skins"][node["skin"]]
                binds = read(skin["inverseBindMatrices"]).reshape(-1, 4, 4)
                joints = [world(joint) @ bind.T for joint, bind in zip(skin["joints"], binds, strict=True)]
                sets = range(sum(name.startswith("JOINTS_") for name in attributes))
                numbers = np.hstack([read(attributes[f"JOINTS_{n}"]) for n in sets]).astype(int)
                shares = np.hstack([read(attributes[f"WEIGHTS_{n}"]) for n in sets])
                for v, point in enumerate(points):
                    points[v] = sum(s * joints[j] @ point for j, s in zip(numbers[v], shares[v], strict=True))
            else:
                points = points @ world(index).T
            corners = read(primitive["indices"]).astype(int) if "indices" in primitive else slice(None)
            triangles.append(points[corners, :3].reshape(-1, 3, 3))
    return np.concatenate(triangles)
