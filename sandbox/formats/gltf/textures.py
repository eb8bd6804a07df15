"""Textures: images, samplers and KHR_texture_transform."""

import math
from urllib.parse import unquote

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.document import Document, is_data
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.images import check_texels, read_pixels
from sandbox.limits import LimitError
from sandbox.scene.material import Texture, Wrap

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_OTHER_SOURCES = ("EXT_texture_webp", "MSFT_texture_dds")


class Textures:
    """Decodes each image once, when a material first uses it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._textures = document.root.children("textures")
        self._images = document.root.children("images")
        self._samplers = document.root.children("samplers")
        self._decoded: dict[str | Entry, np.ndarray | str] = {}
        self._check_sizes()

    def read(self, reference: Entry, mesh_uv_set: int) -> Texture | None:
        """The texture of a material's slot; None, with a note, when its image cannot be had."""
        texture = reference.follow("index", self._textures)
        holders = (texture, *map(texture.extension, _OTHER_SOURCES))
        failures = []
        for image in (holder.follow("source", self._images) for holder in holders if "source" in holder):
            pixels = self._pixels(image)
            if not isinstance(pixels, str):
                break
            failures.append(pixels)
        else:
            for failure in failures or [f"{texture.place} has no image in a supported format"]:
                self._document.notes[failure] = "the texture is left out"
            return None
        sampler = texture.follow("sampler", self._samplers) if "sampler" in texture else Entry({}, "")
        return Texture(
            pixels,
            name=_image_name(image),
            wrap=(sampler.choice("wrapS", _WRAPS, 10497), sampler.choice("wrapT", _WRAPS, 10497)),
            nearest=sampler.integer("magFilter", 0) == _NEAREST,
            uv_transform=_uv_transform(reference.extension("KHR_texture_transform")),
            uv_set=mesh_uv_set,
        )

    def _pixels(self, image: Entry) -> np.ndarray | str:
        """Or why it has none."""
        source = self._source(image)
        if source not in self._decoded:
            try:
                self._decoded[source] = read_pixels(self._bytes(image), _label(image))
            except InputError as error:
                self._decoded[source] = str(error)
        return self._decoded[source]

    def _check_sizes(self) -> None:
        """From their headers, before any is decoded."""
        files: dict[str | Entry, tuple[str, bytes]] = {}
        for image in self._images:
            try:
                if (source := self._source(image)) not in files:
                    files[source] = _label(image), self._bytes(image)
                    self._document.unpacking(len(files[source][1]), image)
            except LimitError:
                raise
            except InputError:  # named if a material uses it
                continue
        check_texels(dict(files.values()), "the file")

    def _source(self, image: Entry) -> str | Entry:
        return image.text("uri") if "uri" in image else image.follow("bufferView", self._document.views)

    def _bytes(self, image: Entry) -> bytes:
        source, document = self._source(image), self._document
        return bytes(document.view_bytes(source)) if isinstance(source, Entry) else document.uri_bytes(image)


def uv_set(reference: Entry) -> int:
    """The n of the TEXCOORD_n that a material's slot reads."""
    return reference.extension("KHR_texture_transform").integer("texCoord", reference.integer("texCoord", 0))


def _label(image: Entry) -> str:
    return f"{image.place} ({_image_name(image)})"


def _image_name(image: Entry) -> str:
    uri = image.text("uri", "data:")
    return (image.text("name", "") or image.place) if is_data(uri) else unquote(uri)


def _uv_transform(transform: Entry) -> tuple[float, ...]:
    """Scale, rotate, offset. The rotation is anticlockwise as seen on the image, where v points down."""
    offset_u, offset_v = transform.numbers("offset", (0, 0))
    scale_u, scale_v = transform.numbers("scale", (1, 1))
    angle = transform.number("rotation", 0)
    cos, sin = math.cos(angle), math.sin(angle)
    return (cos * scale_u, sin * scale_v, offset_u, -sin * scale_u, cos * scale_v, offset_v)
