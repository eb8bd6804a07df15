"""Intel's Open Image Denoise, from the shared library that OIDN_LIBRARY names, or the system's."""

import ctypes
import ctypes.util
import os
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p

import numpy as np

_CPU, _FLOAT3 = 1, 3
QUALITIES = {"fast": 4, "balanced": 5}


def library_path() -> str | None:
    return os.environ.get("OIDN_LIBRARY") or ctypes.util.find_library("OpenImageDenoise")


class OpenImageDenoise:
    """On the CPU. Fill `images`, the radiance, albedo and normal, and call it."""

    def __init__(self, size: tuple[int, int], quality: str) -> None:
        self._api = api = ctypes.CDLL(library_path())
        api.oidnNewDevice.restype = api.oidnNewFilter.restype = c_void_p
        self._device = c_void_p(api.oidnNewDevice(_CPU))
        api.oidnCommitDevice(self._device)
        self._filter = c_void_p(api.oidnNewFilter(self._device, b"RT"))
        *self.images, self._output = np.zeros((4, size[1], size[0], 3), np.float32)
        api.oidnSetSharedFilterImage.argtypes = [c_void_p, c_char_p, c_void_p, c_int, *[c_size_t] * 5]
        for name, image in zip(
            (b"color", b"albedo", b"normal", b"output"), [*self.images, self._output], strict=True
        ):
            api.oidnSetSharedFilterImage(self._filter, name, image.ctypes.data, _FLOAT3, *size, 0, 0, 0)
        api.oidnSetFilterBool(self._filter, b"hdr", c_bool(True))
        api.oidnSetFilterInt(self._filter, b"quality", QUALITIES[quality])
        api.oidnCommitFilter(self._filter)

    def __call__(self) -> np.ndarray:
        self._api.oidnExecuteFilter(self._filter)
        message = c_char_p()
        if self._api.oidnGetDeviceError(self._device, ctypes.byref(message)):
            raise RuntimeError(f"Open Image Denoise: {message.value!r}")
        return self._output.copy()
