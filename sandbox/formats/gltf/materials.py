"""Metallic-roughness materials."""

import math
from typing import Literal, NamedTuple

from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.gltf.textures import Textures, uv_set
from sandbox.limits import LARGEST_NUMBER
from sandbox.scene.material import Colour, Material, Texture

_ALPHA_MODES: dict[str, Literal["opaque", "mask", "blend"]] = {
    "OPAQUE": "opaque",
    "MASK": "mask",
    "BLEND": "blend",
}


class Surface(NamedTuple):
    material: Material
    uv_sets: tuple[int, ...]  # the TEXCOORD_n that its textures read: none, one or two


class Materials:
    """Reads each material once, when a primitive first uses it."""

    def __init__(self, document: Document) -> None:
        self._notes = document.notes
        self._entries = document.root.children("materials")
        self._textures = Textures(document)
        self._default = Entry({}, "default")  # the specification's: a white, rough, one-sided metal
        self._surfaces: dict[Entry, Surface] = {}

    def of(self, primitive: Entry) -> Surface:
        entry = primitive.follow("material", self._entries) if "material" in primitive else self._default
        if entry not in self._surfaces:
            self._surfaces[entry] = self._read(entry)
        return self._surfaces[entry]

    def _read(self, entry: Entry) -> Surface:
        pbr, glass = _metallic_roughness(entry), entry.extension("KHR_materials_transmission")
        unlit = entry.has_extension("KHR_materials_unlit")
        slots = {
            "baseColorTexture": pbr,
            "emissiveTexture": entry,
            "normalTexture": entry,
            "metallicRoughnessTexture": pbr,
            "transmissionTexture": glass,
            "occlusionTexture": entry,
        }
        textures, uv_sets = self._read_textures({"baseColorTexture": pbr} if unlit else slots)
        red, green, blue, alpha = map(self._clamped, pbr.numbers("baseColorFactor", (1, 1, 1, 1)))
        alpha_mode = entry.choice("alphaMode", _ALPHA_MODES, "OPAQUE")
        # Without the texture that says where it glows, the whole surface would.
        emits = not unlit and ("emissiveTexture" in textures or "emissiveTexture" not in entry)
        volume = entry.extension("KHR_materials_volume")
        if "attenuationDistance" in volume:
            self._notes["attenuation in KHR_materials_volume"] = "only the base colour tints the glass"
        material = Material(
            name=entry.text("name", "") or entry.place,
            diffuse=(red, green, blue),
            emission=self._emission(entry) if emits else (0.0, 0.0, 0.0),
            specular=(0.0, 0.0, 0.0) if _is_matte(entry) else self._specular(entry),
            roughness=self._clamped(pbr.number("roughnessFactor", 1)),
            metallic=self._clamped(pbr.number("metallicFactor", 1)),
            opacity=1.0 if alpha_mode == "opaque" else alpha,
            alpha_mode=alpha_mode,
            alpha_cutoff=self._clamped(entry.number("alphaCutoff", 0.5), math.inf),
            two_sided=entry.flag("doubleSided"),
            normal_scale=entry.child("normalTexture").number("scale", 1),
            occlusion_strength=self._clamped(entry.child("occlusionTexture").number("strength", 1)),
            diffuse_texture=textures.get("baseColorTexture"),
            emission_texture=textures.get("emissiveTexture"),
            metal_rough_texture=textures.get("metallicRoughnessTexture"),
            normal_texture=textures.get("normalTexture"),
            occlusion_texture=textures.get("occlusionTexture"),
            transmission=0.0 if unlit else self._clamped(glass.number("transmissionFactor", 0)),
            ior=min(max(self._ior(entry) or math.inf, 1), 10),  # 0 stands for infinity
            solid=volume.number("thicknessFactor", 0) > 0,
            transmission_texture=textures.get("transmissionTexture"),
            unlit=unlit,
        )
        return Surface(material, uv_sets)

    def _read_textures(self, slots: dict[str, Entry]) -> tuple[dict[str, Texture], tuple[int, ...]]:
        """A mesh has two UV sets, so the first slots that are filled choose them."""
        textures: dict[str, Texture] = {}
        sets: list[int] = []
        for slot, owner in slots.items():
            if slot not in owner:
                continue
            reference = owner.child(slot)
            wanted = list(dict.fromkeys([*sets, uv_set(reference)]))
            if len(wanted) > 2:
                self._notes[f"{slot} on a third UV set"] = "left out"
            elif texture := self._textures.read(reference, wanted.index(uv_set(reference))):
                textures[slot], sets = texture, wanted
        return textures, tuple(sets)

    def _ior(self, entry: Entry) -> float:
        return self._clamped(entry.extension("KHR_materials_ior").number("ior", 1.5), math.inf)

    def _emission(self, entry: Entry) -> Colour:
        strength = entry.extension("KHR_materials_emissive_strength").number("emissiveStrength", 1)
        factors = entry.numbers("emissiveFactor", (0, 0, 0))
        red, green, blue = (self._clamped(strength * factor, LARGEST_NUMBER) for factor in factors)
        return red, green, blue

    def _specular(self, entry: Entry) -> Colour:
        ior = self._ior(entry)
        specular = entry.extension("KHR_materials_specular")
        if "specularTexture" in specular or "specularColorTexture" in specular:
            self._notes["textures of KHR_materials_specular"] = "only its factors are used"
        facing = (ior - 1) ** 2 / (ior + 1) ** 2
        strength = self._clamped(specular.number("specularFactor", 1))
        tints = (self._clamped(tint, math.inf) for tint in specular.numbers("specularColorFactor", (1, 1, 1)))
        red, green, blue = (strength * min(facing * tint, 1.0) for tint in tints)
        return red, green, blue

    def _clamped(self, value: float, highest: float = 1.0) -> float:
        if not 0 <= value <= highest:
            self._notes["material factors outside their range"] = "clamped"
        return float(min(max(value, 0), highest))


def _is_matte(entry: Entry) -> bool:
    return any(map(entry.has_extension, ("KHR_materials_unlit", "KHR_materials_pbrSpecularGlossiness")))


def _metallic_roughness(entry: Entry) -> Entry:
    """Other shading models keep only their colour: the defaults would turn them into metal."""
    pbr = entry.child("pbrMetallicRoughness")
    if not _is_matte(entry):
        return pbr
    source, prefix = pbr, "baseColor"
    if entry.has_extension("KHR_materials_pbrSpecularGlossiness"):
        source, prefix = entry.extension("KHR_materials_pbrSpecularGlossiness"), "diffuse"
    colour = {f"baseColor{part}": source.fields.get(prefix + part) for part in ("Factor", "Texture")}
    return Entry({**colour, "metallicFactor": 0}, source.place)
