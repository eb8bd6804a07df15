"""The GBuffer, beside OpenGL through moderngl: the GPU's rasteriser, or else llvmpipe."""

from functools import cache
from typing import Any

import moderngl
import numpy as np

import sandbox
from benchmarks.timing import Row, best_times, wait_for_device
from benchmarks.workloads import MOST_FLAT, soup
from kernels.raster.gbuffer import GBufferPass
from sandbox.device.scene import on_device
from sandbox.device.view import Lens

_VERTEX = """#version 330
uniform mat4 to_clip;
in vec3 position; in vec3 albedo; in vec4 row_x; in vec4 row_y; in vec4 row_z;
out vec3 point; flat out vec3 colour;
void main() {
    point = vec4(position, 1) * mat3x4(row_x, row_y, row_z);
    colour = albedo;
    gl_Position = to_clip * vec4(point, 1);
}"""
_FRAGMENT = """#version 330
in vec3 point; flat in vec3 colour;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec4 normal;
layout(location = 2) out vec4 place;
void main() {
    albedo = vec4(colour, 1);
    normal = vec4(normalize(cross(dFdx(point), dFdy(point))), 0);
    place = vec4(point, 1 / gl_FragCoord.w);
}"""


@cache
def _context() -> Any:
    return moderngl.create_standalone_context(backend="egl")


def time_gbuffer(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int]) -> Row:
    """At full detail, left on the device. OpenGL writes albedo, normal, position and depth."""
    uploaded, gl = on_device(scene), _context()
    lens = Lens(camera, size, uploaded)
    gbuffer = GBufferPass(uploaded.geometry, uploaded.materials, uploaded.draw_list, size[0] * size[1])
    to_clip = _to_clip(camera, size, uploaded.size)
    program = gl.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
    program["to_clip"].write(np.float32(to_clip.T).tobytes())
    targets = [gl.renderbuffer(size, 4, dtype=kind) for kind in ("f1", "f2", "f4")]
    frame = gl.framebuffer(targets, gl.depth_renderbuffer(size))
    draws = _draws(gl, program, scene, _in_view(uploaded.instance_boxes + uploaded.origin, to_clip))

    def ours() -> None:
        gbuffer(lens.view(), lens.projection(), 0)
        wait_for_device()

    def theirs() -> None:
        frame.use()
        gl.enable(moderngl.DEPTH_TEST)
        frame.clear()
        for vertices, instances in draws:
            vertices.render(instances=instances)
        gl.finish()

    times = best_times(ours, theirs, repeats=9 if scene.triangle_count <= MOST_FLAT else 1)
    depths = np.frombuffer(frame.read(components=4, attachment=2, dtype="f4"), np.float32)[3::4]
    own = gbuffer(lens.view(), lens.projection(), 0).words.read()[:, 7].view(np.float32)
    same = np.isclose(depths.reshape(size[::-1])[::-1].ravel(), own, rtol=0.01).mean()
    assert same > 0.95, f"the two agree on only {same:.0%} of the depths"
    return Row("GBuffer", *times)


def _to_clip(camera: sandbox.Camera, size: tuple[int, int], reach: float) -> np.ndarray:
    axes, near = np.column_stack([camera.axes(), -camera.axes() @ camera.eye]), 1e-4 * reach
    scale = 1 / np.tan(np.radians(camera.fov) / 2)
    return np.array(
        [scale * size[1] / size[0] * axes[0], scale * axes[1], axes[2] - (0, 0, 0, 2 * near), axes[2]]
    )


def _in_view(boxes: np.ndarray, to_clip: np.ndarray) -> np.ndarray:
    planes = np.concatenate([to_clip[3] + to_clip[:2], to_clip[3] - to_clip[:2]])
    centres, halves = boxes.mean(axis=1), (boxes[:, 1] - boxes[:, 0]) / 2
    return (centres @ planes[:, :3].T + halves @ np.abs(planes[:, :3]).T + planes[:, 3] >= 0).all(axis=1)


def _draws(gl: Any, program: Any, scene: sandbox.Scene, shown: np.ndarray) -> list[tuple[Any, int]]:
    """Instances are culled beforehand, for nothing. What is left is one draw, if that fits in memory."""
    meshes, transforms = scene.instance_mesh[shown], scene.transforms[shown]
    groups = [(sandbox.Scene(scene.meshes, meshes, transforms), np.eye(4)[None])]
    if scene.triangle_count > MOST_FLAT:
        groups = [
            (sandbox.Scene(scene.meshes[mesh]), transforms[meshes == mesh]) for mesh in np.unique(meshes)
        ]
    draws = []
    for part, placings in groups:
        flat = soup(part)
        albedos = np.zeros_like(flat.positions)
        albedos[flat.triangles[:, 2]] = np.array([m.diffuse for m in part.materials])[flat.materials]
        buffers = [
            (gl.buffer(np.float32(np.hstack([flat.positions, albedos]))), "3f 3f", "position", "albedo"),
            (gl.buffer(np.float32(placings[:, :3]).tobytes()), "4f 4f 4f/i", "row_x", "row_y", "row_z"),
        ]
        draws.append((gl.vertex_array(program, buffers, gl.buffer(np.int32(flat.triangles))), len(placings)))
    return draws
