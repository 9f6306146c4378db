"""Opens a world's GLB in Blender, and compares it with the same world's level text.

scripts/check-blender runs it: blender --background --python blender.py -- WORLD.glb WORLD.json
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import bpy  # type: ignore[import-not-found]
import numpy  # type: ignore[import-not-found]

Entity = dict[str, Any]
LIGHTS = ("DirectionalLight", "PointLight", "SpotLight")


def look_of(entity: Entity, by_uuid: dict[str, Entity]) -> str | None:
    """A key that is the same for entities that must share a mesh, or None if it draws none."""
    components = entity["components"]
    if renderer := components.get("MeshRenderer"):
        return json.dumps([renderer["mesh"], renderer["materials"]]) if renderer["visible"] else None
    if block := components.get("Block"):
        # A block's textures are laid out for its scale in the world.
        scales = []
        above: Entity | None = entity
        while above:
            scales.append(above["components"].get("Transform", {}).get("scale", [1, 1, 1]))
            above = by_uuid.get(above["parent"])
        return json.dumps([block, [scale for scale in scales if scale != [1, 1, 1]]])
    return None


def compare(entities: list[Entity]) -> list[str]:
    """How Blender's scene differs from the entities."""
    objects = {item["uuid"]: item for item in bpy.data.objects if "uuid" in item}
    by_uuid = {entity["uuid"]: entity for entity in entities}
    if objects.keys() != by_uuid.keys():
        return [f"these uuids are on one side only: {objects.keys() ^ by_uuid.keys()}"]
    faults = []
    meshes: dict[str, set[str]] = defaultdict(set)
    for uuid, entity in by_uuid.items():
        item, name = objects[uuid], entity["name"]
        # Blender numbers the names that repeat.
        if not re.fullmatch(re.escape(name) + r"(\.\d{3})?", item.name):
            faults.append(f"{name} is called {item.name}")
        if (item.parent and item.parent.get("uuid")) != entity["parent"]:
            faults.append(f"{name} is under {item.parent}")
        lights = [entity["components"][kind] for kind in LIGHTS if kind in entity["components"]]
        types = {item.type} | {child.type for child in item.children if "uuid" not in child}
        if any(light["enabled"] for light in lights) and "LIGHT" not in types:
            faults.append(f"{name} has no light")
        if look := look_of(entity, by_uuid):
            if item.type == "MESH":
                meshes[look].add(item.data.name)
            else:
                faults.append(f"{name} has no mesh")
    faults += [f"{sorted(names)} should be one mesh" for names in meshes.values() if len(names) > 1]
    shown = sum(item.type == "MESH" for item in objects.values())
    if len(bpy.data.meshes) >= shown:
        faults.append("no mesh is shared")
    print(f"Blender has {len(objects)} objects, of which {shown} share {len(bpy.data.meshes)} meshes")
    return faults


def main() -> None:
    """Fails unless names, hierarchy, lights and instancing are intact."""
    model, level = sys.argv[sys.argv.index("--") + 1 :]
    # Blender 3.4's importer uses a name that Debian's newer NumPy has dropped.
    vars(numpy).setdefault("bool", bool)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=model)
    entities = json.loads(Path(level).read_text(encoding="utf-8"))["entities"]
    if faults := compare([entity for entity in entities if "Environment" not in entity["components"]]):
        raise RuntimeError("\n".join(faults))
    print("Names, hierarchy and instancing are intact")


main()
