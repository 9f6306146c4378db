"""Validates the physics of an export against the published schemas: physics.py FOLDER..."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from world import entity, export, request

BODY, SHAPE = "OMI_physics_body", "OMI_physics_shape"
SHAPES = {"box": "box", "sphere": "sphere", "capsule": "capsule", "mesh": "trimesh", "convex": "convex"}
FILES = {path.name: path for folder in reversed(sys.argv[1:]) for path in sorted(Path(folder).rglob("*.schema.json"))}


def retrieve(uri):
    """The schemas name each other by file, and a body's call some `node.` files `glTF.`."""
    name = uri.rpartition("/")[2]
    path = FILES.get(name) or FILES.get(name.replace("glTF.", "node.", 1))
    if path is None:
        sys.exit(f"None of the folders has {name}")
    return DRAFT202012.create_resource(json.loads(path.read_text(encoding="utf-8-sig")))


def validator(name):
    return Draft202012Validator(retrieve(name).contents, registry=Registry(retrieve=retrieve))


def add_colliders():
    """One of every shape, solid and as a trigger, plain and stretched."""
    commands = []
    for shape in SHAPES:
        for trigger in (False, True):
            for scale in ([1, 1, 1], [2, -0.5, 3]):
                collider = {"shape": shape, "size": [1, 3, 1], "trigger": trigger}
                command = entity(f"{shape} {trigger} {scale[0]}", Block={"shape": "stairs"}, Collider=collider)
                command["components"]["Transform"]["scale"] = scale
                commands.append(command)
    meshes = ("cube", "sphere", "cylinder", "plane")
    request(*commands, *(entity(mesh, MeshRenderer={"mesh": f"builtin:{mesh}"}) for mesh in meshes))


def main():
    add_colliders()
    gltf = export("village.glb")
    assert {BODY, SHAPE} <= set(gltf["extensionsUsed"])
    shape_schema, body_schema = validator(f"glTF.{SHAPE}.schema.json"), validator(f"node.{BODY}.schema.json")
    assert not shape_schema.is_valid({"shapes": [{"type": "box", "box": {"size": 1}}]})
    assert not body_schema.is_valid({"collider": {"shape": -2}})

    shape_schema.validate(gltf["extensions"][SHAPE])
    shapes = gltf["extensions"][SHAPE]["shapes"]
    for shape in shapes:
        if shape["type"] in ("trimesh", "convex"):
            assert gltf["meshes"][shape[shape["type"]]["mesh"]]["primitives"]
    bodies = [node["extensions"][BODY] for node in gltf["nodes"] if BODY in node.get("extensions", {})]
    for body in {json.dumps(body) for body in bodies}:
        body_schema.validate(json.loads(body))
    for role in ("collider", "trigger"):
        used = {shapes[body[role]["shape"]]["type"] for body in bodies if "shape" in body.get(role, {})}
        assert used >= set(SHAPES.values()), (role, used)
    print(f"{len(shapes)} shapes and {len(bodies)} nodes with physics are valid")


main()
