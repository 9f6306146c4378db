"""The types and prefabs that a dungeon is made of."""

from collections.abc import Callable

from client import Json, Request, Vector, query, run

ROOM_SIZE = 8.0
CORRIDOR_LENGTH = 4.0
HEIGHT = 3.0
WALL = 0.4
DOORWAY: Vector = (1.6, 2.4, 0.2)
FOLDER = "Dungeon"

TYPES: dict[str, list[Json]] = {
    "Door": [
        {"name": "key", "type": "entity", "required": True},
        {"name": "locked", "type": "bool", "default": True},
    ],
    "Key": [],
    "Enemy": [
        {"name": "hp", "type": "int", "default": 30, "min": 1},
        {"name": "speed", "type": "float", "default": 1.5, "min": 0, "unit": "m/s"},
        {"name": "sight", "type": "float", "default": 4, "min": 0, "unit": "m"},
        {"name": "patrol", "type": "entity"},
    ],
}


def block(size: Vector, material: str = "builtin:stone", **fields: str) -> Json:
    return {"size": size, "material": material, **fields}


def glowing(request: Request, name: str, color: Vector, strength: float) -> str:
    fields = {"base_color": (*color, 1), "emissive": color, "emissive_strength": strength}
    return request.create("CreateMaterial", name=name, folder=FOLDER, fields=fields)


def room(request: Request) -> str:
    """It has no ceiling, so that it can be seen from above."""
    root = request.entity("Room")
    request.entity("Floor", root, (0, -0.1, 0), Block=block((ROOM_SIZE, 0.2, ROOM_SIZE)))
    offset = (ROOM_SIZE - WALL) / 2
    along_x = block((ROOM_SIZE, HEIGHT, WALL), "builtin:brick")
    along_z = block((WALL, HEIGHT, ROOM_SIZE - 2 * WALL), "builtin:brick")
    request.entity("North wall", root, (0, HEIGHT / 2, -offset), Block=along_x)
    request.entity("South wall", root, (0, HEIGHT / 2, offset), Block=along_x)
    request.entity("West wall", root, (-offset, HEIGHT / 2, 0), Block=along_z)
    request.entity("East wall", root, (offset, HEIGHT / 2, 0), Block=along_z)
    return root


def corridor(request: Request) -> str:
    """It runs along Z."""
    root = request.entity("Corridor")
    width, height, _ = DOORWAY
    request.entity("Floor", root, (0, -0.1, 0), Block=block((width + 2 * WALL, 0.2, CORRIDOR_LENGTH)))
    wall = block((WALL, height, CORRIDOR_LENGTH), "builtin:brick")
    for side in (-1, 1):
        request.entity("Wall", root, (side * (width + WALL) / 2, height / 2, 0), Block=wall)
    return root


def doorway(request: Request) -> str:
    """Under a room, it cuts a hole in that room's wall."""
    width, height, _ = DOORWAY
    return request.entity("Doorway", Block=block((width, height, 2 * WALL), shape="doorway", operation="subtract"))


def door(request: Request) -> str:
    root = request.entity("Door", Door={})
    request.entity("Leaf", root, (0, DOORWAY[1] / 2, 0), Block=block(DOORWAY, "builtin:wood"))
    return root


def key(request: Request) -> str:
    """The player can walk into it."""
    root = request.entity("Key", Key={}, Collider={"shape": "sphere", "trigger": True})
    gold, ghost = glowing(request, "Gold", (1, 0.7, 0.1), 0.6), {"shape": "none"}
    request.entity("Bow", root, (-0.3, 0, 0), Block=block((0.3, 0.1, 0.3), gold, shape="cylinder"), Collider=ghost)
    request.entity("Shank", root, (0.1, 0, 0), Block=block((0.6, 0.08, 0.08), gold), Collider=ghost)
    request.entity("Bit", root, (0.33, 0, 0.11), Block=block((0.14, 0.08, 0.14), gold), Collider=ghost)
    return root


def enemy(request: Request) -> str:
    root = request.entity("Enemy", Enemy={})
    skin = glowing(request, "Enemy", (0.6, 0.04, 0.03), 0.1)
    request.entity("Body", root, (0, 0.7, 0), Block=block((0.9, 1.4, 0.9), skin, shape="cone"))
    request.entity("Head", root, (0, 1.5, 0), Block=block((0.5, 0.5, 0.5), skin, shape="sphere"))
    return root


def torch(request: Request) -> str:
    root = request.entity("Torch")
    fire = glowing(request, "Flame", (1, 0.35, 0.05), 4)
    request.entity("Pole", root, (0, 0.8, 0), Block=block((0.1, 1.6, 0.1), "builtin:wood", shape="cylinder"))
    request.entity("Flame", root, (0, 1.75, 0), Block=block((0.2, 0.3, 0.2), fire, shape="cone"))
    request.entity("Light", root, (0, 2.1, 0), PointLight={"color": (1, 0.6, 0.3), "intensity": 14, "range": 8})
    return root


BUILDERS: dict[str, Callable[[Request], str]] = {
    "Room": room,
    "Corridor": corridor,
    "Doorway": doorway,
    "Door": door,
    "Key": key,
    "Enemy": enemy,
    "Torch": torch,
}


def provide(request: Request) -> dict[str, str]:
    """The prefabs' uuids by name. What the world has already is kept, with its designers' changes."""
    known = {info["name"] for info in run(["types"])["types"]}
    for name, fields in TYPES.items():
        if name not in known:
            request.add("DefineType", name=name, fields=fields)

    assets = query("assets")
    prefabs = {row["name"]: row["uuid"] for row in assets if (row["kind"], row["folder"]) == ("prefab", FOLDER)}
    for name, build in BUILDERS.items():
        if name not in prefabs:
            original = build(request)
            prefabs[name] = request.create("CreatePrefab", name=name, **{"from": original})
            request.add("MoveAssets", assets=[prefabs[name]], folder=FOLDER)
            request.add("DestroyTree", targets=[original])
    return prefabs
