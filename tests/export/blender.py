"""Opens the village's export in Blender, edits it there, and imports Blender's file over the first."""

import logging
import math
import re
from collections import defaultdict
from pathlib import Path

import bpy

from world import entity, export, jarvig, read_glb, request

MODEL = ("--world", "model")
SAMPLE = {
    "nobody": ({"type": "entity"}, None),
    "flag": ({"type": "bool"}, True),
    "count": ({"type": "int"}, 2**31 - 1),
    "huge": ({"type": "float"}, 1.5e300),
    "tiny": ({"type": "float"}, -2.5e-300),
    "words": ({"type": "text"}, 'Tür "7"\n'),
    "offset": ({"type": "vector"}, [0.1, -2.0, 3e9]),
    "names": ({"type": "list", "of": "text"}, ["a", "b"]),
    "numbers": ({"type": "list", "of": "int"}, [1, -2]),
    "nothing": ({"type": "list", "of": "float"}, []),
}


def furnish():
    """Adds what the village lacks. The cameras are 16:9, as Blender makes all that it exports by default."""
    fields = [{"name": name, **kind} for name, (kind, _) in SAMPLE.items()]
    values = {name: value for name, (_, value) in SAMPLE.items()}
    request(
        {"op": "DefineType", "name": "Sample", "fields": fields},
        entity("Sample", Sample=values, Collider={"shape": "capsule", "size": [1, 2, 1]}),
        entity("Painted", Block={"faces": [None, {"material": "builtin:wood"}]}, Collider={"shape": "convex"}),
        entity("Square view", (0, 3, 9), Camera={"yfov": 0.75, "aspect_ratio": 16 / 9, "zfar": 300}),
        entity("Map view", (0, 50, 0), Camera={"projection": "orthographic", "xmag": 20, "ymag": 11.25, "zfar": 90}),
    )


def plain(value):
    """A custom property as JSON has it."""
    if hasattr(value, "items"):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "to_list"):
        return value.to_list()
    return [plain(item) for item in value] if isinstance(value, list) else value


def check_scene(gltf):
    objects = {item["uuid"]: item for item in bpy.data.objects if "uuid" in item}
    rows = {row["uuid"]: row for row in jarvig("outline") if row["name"] != "World Settings"}
    nodes = {node["extras"]["uuid"]: node for node in gltf["nodes"] if "uuid" in node.get("extras", {})}
    assert objects.keys() == nodes.keys() and nodes.keys() <= rows.keys() and len(nodes) > 2000
    meshes = defaultdict(set)
    for uuid, item in objects.items():
        row, node = rows[uuid], nodes[uuid]
        # Blender numbers the names that repeat.
        assert re.fullmatch(re.escape(row["name"]) + r"(\.\d{3})?", item.name), item.name
        assert (item.parent and item.parent["uuid"]) == row["parent"], item.name
        assert plain(item) == node["extras"], (plain(item), node["extras"])
        assert (item.type == "LIGHT") == ("KHR_lights_punctual" in node.get("extensions", {})), item.name
        if "mesh" in node:
            meshes[node["mesh"]].add(item.data.name)
    assert all(len(names) == 1 for names in meshes.values())
    assert max(mesh.users for mesh in bpy.data.meshes) > 50

    assert plain(bpy.data.objects["Sample"]["Sample"]) == {name: value for name, (_, value) in SAMPLE.items()}
    door = bpy.data.objects["Storehouse door"]
    key = next(item for item in bpy.data.objects if item.get("uuid") == door["Door"]["key"])
    assert key.name == "Brass key"
    square, plan = (bpy.data.objects[name].data for name in ("Square view", "Map view"))
    assert (square.type, square.clip_end) == ("PERSP", 300) and math.isclose(square.angle_y, 0.75, rel_tol=1e-5)
    assert (plan.type, plan.ortho_scale) == ("ORTHO", 40)
    shown = sum(item.type == "MESH" for item in objects.values())
    print(f"Blender has {len(objects)} objects with their properties; {shown} of them share {len(meshes)} meshes")


def edit():
    objects, scene = bpy.data.objects, bpy.context.scene
    objects["Storehouse door"].location.x += 2
    objects["Storehouse door"].name = "Cellar door"
    objects["Chest"]["Chest"]["gold"] = 999
    objects["Square view"].data.angle_y = 0.5
    # A duplicate has the original's custom properties, and so its uuid.
    copy = objects["Brass key"].copy()
    copy.name = "A second key"
    copy.location.x += 1
    scene.collection.objects.link(copy)
    bpy.ops.mesh.primitive_monkey_add()
    bpy.context.object.name = "Statue"


def model_state(file):
    """The entities and assets of the world that the model is imported into."""
    jarvig(*MODEL, "export", file, "--collision", "none")
    nodes = {node["extras"]["uuid"]: node for node in read_glb(file)["nodes"] if "uuid" in node.get("extras", {})}
    rows = {row["uuid"]: row | nodes.get(row["uuid"], {}) for row in jarvig(*MODEL, "outline")}
    return rows, {row["uuid"]: (row["kind"], row["name"]) for row in jarvig(*MODEL, "assets")}


def is_near(one, other):
    """Blender keeps numbers in single precision."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_near(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_near, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-5, abs_tol=1e-4)
    return one == other


def check_update(before, after):
    (rows, assets), (new_rows, new_assets) = before, after
    assert rows.keys() <= new_rows.keys(), [rows[uuid]["name"] for uuid in rows.keys() - new_rows.keys()]
    assert sorted(new_rows[uuid]["name"] for uuid in new_rows.keys() - rows.keys()) == ["A second key", "Statue"]
    assert assets.items() <= new_assets.items(), assets.items() - new_assets.items()
    added = [new_assets[uuid] for uuid in new_assets.keys() - assets.keys()]
    assert [name for kind, name in added if kind != "material"] == ["Suzanne"] and len(added) <= 2, added

    named = {row["name"]: row for row in rows.values()}
    named["Storehouse door"]["translation"][0] += 2
    named["Storehouse door"]["name"] = "Cellar door"
    named["Chest"]["extras"]["Chest"]["gold"] = 999
    named["Square view"]["extras"]["jarvig"]["Camera"]["yfov"] = 0.5
    assert named["Storehouse door"]["extras"]["Door"]["key"] == named["Brass key"]["uuid"]
    assert named["Cave entered"]["extras"]["jarvig"]["Collider"]["trigger"]
    for uuid, row in rows.items():
        new = new_rows[uuid]
        for node in (row, new):
            node.setdefault("translation", [0.0] * 3)
        if row["parent"] is not None:
            for key in ("name", "parent", "translation", "extras"):
                assert is_near(row.get(key), new.get(key)), (row["name"], row.get(key), new.get(key))


def main():
    logging.disable(logging.WARNING)
    furnish()
    gltf = export("village.glb", "--collision", "none")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath="village.glb")
    check_scene(gltf)

    jarvig("world", "create", "model", "--template", "empty")
    first = jarvig(*MODEL, "import", "village.glb")
    before = model_state("before.glb")

    edit()
    # An artist's file lies in another folder.
    Path("artist").mkdir()
    options = {"export_extras": True, "export_cameras": True, "export_lights": True}
    bpy.ops.export_scene.gltf(filepath="artist/village.glb", **options)
    second = jarvig(*MODEL, "import", "artist/village.glb")
    assert (second["assets"], second["root"], second["prefab"]) == ("updated", first["root"], first["prefab"]), second
    assert all("become plain meshes" in warning for warning in second["warnings"]), second["warnings"]
    check_update(before, model_state("after.glb"))
    assert jarvig(*MODEL, "check") == []
    assert jarvig(*MODEL, "import", "artist/village.glb")["assets"] == "unchanged"
    print("Blender's file updates the model, which keeps its uuids, names, game data, references and colliders")


main()
