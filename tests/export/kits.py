"""Writes glTF models as FBX and OBJ with Blender, and compares their imports with the glTF's.

scripts/check-kits-blender runs it: python kits.py DESCRIBE_MODELS FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy  # type: ignore[import-not-found]
from mathutils import Matrix  # type: ignore[import-not-found]

Model = dict[str, Any]
# A file, and the unit and up axis that an OBJ file cannot state.
Variant = tuple[Path, str, str]
TOLERANCE = 1e-3


def load(source: Path, folder: Path) -> None:
    """Opens a model, with its images as files in the folder."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(source), disable_bone_shape=True)
    for item in bpy.data.objects:
        item.animation_data_clear()
    for armature in bpy.data.armatures:
        armature.pose_position = "REST"
    for image in bpy.data.images:
        if image.packed_file:
            path = folder / f"{image.name}.{image.file_format.lower()}"
            path.write_bytes(image.packed_file.data)
            image.filepath = str(path)
            image.unpack(method="REMOVE")


def to_centimetres() -> None:
    """Makes the scene one that was modelled in centimetres."""
    for data in [*bpy.data.meshes, *bpy.data.armatures]:
        data.transform(Matrix.Scale(100, 4))
        data.update_tag()
    for item in bpy.data.objects:
        item.location *= 100
    bpy.context.scene.unit_settings.scale_length = 0.01
    bpy.context.view_layer.update()


def write_variants(folder: Path) -> Iterator[Variant]:
    for unit in ("m", "cm"):
        if unit == "cm":
            to_centimetres()
        for up in ("y", "z"):
            for name, options in {
                "plain": {},
                "embedded": {"path_mode": "COPY", "embed_textures": True, "apply_scale_options": "FBX_SCALE_ALL"},
            }.items():
                path = folder / f"{unit}-{up}-{name}.fbx"
                bpy.ops.export_scene.fbx(
                    filepath=str(path),
                    axis_up=up.upper(),
                    axis_forward="-Z" if up == "y" else "Y",
                    add_leaf_bones=False,
                    bake_anim=False,
                    **options,
                )
                yield path, "m", "y"
            path = folder / f"{unit}-{up}.obj"
            bpy.ops.wm.obj_export(
                filepath=str(path),
                up_axis=up.upper(),
                forward_axis="NEGATIVE_Z" if up == "y" else "Y",
                export_pbr_extensions=unit == "cm",
            )
            yield path, unit, up


def describe(program: str, variant: Variant) -> Model:
    path, unit, up = variant
    model: Model = json.loads(subprocess.check_output([program, unit, up, path]))
    return model


def is_near(found: list[float], expected: list[float]) -> bool:
    return all(abs(a - b) <= TOLERANCE for a, b in zip(found, expected, strict=True))


def compare(found: Model, expected: Model, is_obj: bool, bones: set[str]) -> Iterator[str]:
    """How an import differs from the glTF's."""
    if "error" in found:
        yield found["error"]
        return
    if not is_near(found["bounds"], expected["bounds"]):
        yield f"its bounds are {found['bounds']}, not {expected['bounds']}"
    if found["triangles"] != expected["triangles"]:
        yield f"it has {found['triangles']} triangles, not {expected['triangles']}"
    for material in expected["materials"]:
        if not any(
            other["textures"] == material["textures"] and is_near(other["factors"], material["factors"])
            for other in found["materials"]
        ):
            yield f"it lacks the material {material}, and has {found['materials']}"
    # OBJ has no hierarchy.
    if is_obj:
        return
    poses, wanted = ({node["path"]: node["pose"] for node in model["nodes"]} for model in (found, expected))
    if poses.keys() != wanted.keys():
        yield f"its nodes are {sorted(poses)}, not {sorted(wanted)}"
    for path in poses.keys() & wanted.keys():
        # Blender gives bones axes of its own.
        if bones.isdisjoint(path.split("/")) and not is_near(poses[path], wanted[path]):
            yield f"the pose of {path} is {poses[path]}, not {wanted[path]}"


def main() -> int:
    program, kits = sys.argv[1:]
    sources = sorted(path for path in Path(kits).rglob("*") if path.suffix.lower() in (".glb", ".gltf"))
    # Blender reports each file that it writes.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    files = faults = 0
    for source in sources:
        expected = describe(program, (source, "m", "y"))
        with tempfile.TemporaryDirectory() as folder:
            load(source, Path(folder))
            bones = {bone.name for armature in bpy.data.armatures for bone in armature.bones}
            for variant in write_variants(Path(folder)):
                files += 1
                for fault in compare(describe(program, variant), expected, variant[0].suffix == ".obj", bones):
                    faults += 1
                    print(f"{source.name} as {variant[0].name}: {fault}", file=sys.stderr)
    print(f"{len(sources)} models, {files} files, {faults} differences", file=sys.stderr)
    return int(faults > 0 or not sources)


if __name__ == "__main__":
    sys.exit(main())
