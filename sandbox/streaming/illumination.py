"""The light that rays find, kept on the device for as long as it stays the same."""

from operator import is_not

from kernels.lighting.lights import Lights
from sandbox.device.lights import upload_lights
from sandbox.device.scene import DeviceScene
from sandbox.scene.lighting import Lighting
from sandbox.scene.material import Colour


class Illumination:
    """`ray_length` and `miss` are the frame's settings of those names."""

    def __init__(
        self, lighting: Lighting, ray_length: float | None = None, miss: Colour | None = None
    ) -> None:
        self.lighting, self._ray_length, self._miss = lighting, ray_length, miss
        self._made: tuple[tuple[object, ...], Lights] | None = None

    def on(self, scene: DeviceScene) -> Lights:
        made_from = (self.lighting, scene.emitters, scene.lights)
        if self._made is None or any(map(is_not, made_from, self._made[0])):
            lights = upload_lights(self.lighting, scene.emitters, scene.lights, scene.origin)
            lights.ray_length = self._ray_length or lights.ray_length
            lights.miss_is_sky, lights.miss = self._miss is None, self._miss or lights.miss
            self._made = made_from, lights
        return self._made[1]
