"""Which extensions are read, and what is shown in place of the others."""

from sandbox.errors import InputError
from sandbox.formats.gltf.document import Document

_READ = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_transform",
    "MSFT_lod",
    "MSFT_texture_dds",
}
# Metadata, and other encodings of data that the file also holds plainly unless it requires them.
_HARMLESS_IF_OPTIONAL = {
    "EXT_texture_avif",
    "KHR_texture_basisu",
    "KHR_xmp",
    "KHR_xmp_json_ld",
}
_SHOWN_INSTEAD = {
    "KHR_materials_pbrSpecularGlossiness": "only the diffuse colour is shown",
    "KHR_materials_variants": "the default materials are shown",
}


def check_extensions(document: Document) -> None:
    """Refuse the required extensions that are not read, and note the optional ones."""
    refused = [name for name in document.required if name not in _READ]
    if refused:
        raise InputError(f"requires {', '.join(refused)}, which this reader does not support")
    used = list(document.root.texts("extensionsUsed"))
    # Exporters sometimes leave out of the list an extension that they use.
    for owner in [document.root, *document.root.children("materials")]:
        used += [name for name in owner.child("extensions").fields if name.isprintable()]
    for name in used:
        if name not in _READ and name not in _HARMLESS_IF_OPTIONAL:
            usual = "the base material is shown" if "_materials_" in name else "ignored"
            document.notes[name] = _SHOWN_INSTEAD.get(name, usual)
