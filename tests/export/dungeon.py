"""Runs examples/dungeon, and checks that what it generates can be played through."""

import json
import math
import subprocess
import sys
from pathlib import Path

from world import export, jarvig, request

EXAMPLE = Path(__file__).parents[2] / "examples/dungeon/dungeon.py"


def generate(seed, rooms):
    """The nodes of its export, each with its parent."""
    subprocess.run([sys.executable, EXAMPLE, f"--seed={seed}", f"--rooms={rooms}"], check=True)
    assert jarvig("check") == []
    nodes = export("dungeon.glb")["nodes"]
    for node in nodes:
        for child in node.get("children", []):
            nodes[child]["parent"] = node
    return nodes


def instances(nodes, prefab):
    return [node for node in nodes if node.get("extras", {}).get("jarvig", {}).get("prefab", {}).get("name") == prefab]


def place(node):
    x, _, z = node.get("translation", (0, 0, 0))
    return (x, z)


def play_through(nodes, count):
    """Goes from the Spawn through each corridor that has no door, or whose key it has found."""
    rooms = {place(room) for room in instances(nodes, "Room")}
    assert len(rooms) == count == len(jarvig("find", "prefab:Room"))
    keys = {key["extras"]["uuid"]: place(key["parent"]) for key in instances(nodes, "Key")}
    doors = {place(door["parent"]): keys[door["extras"]["Door"]["key"]] for door in instances(nodes, "Door")}
    assert len(doors) == len(keys) == (count - 1) // 3 == len(jarvig("find", "type:Door"))
    corridors = [place(corridor) for corridor in instances(nodes, "Corridor")]
    assert len(corridors) == count - 1

    (spawn,) = (node for node in nodes if "Spawn" in node.get("extras", {}).get("jarvig", {}))
    reached = {place(spawn["parent"])}
    for _ in rooms:
        for corridor in corridors:
            ends = {room for room in rooms if math.dist(room, corridor) < 7}
            assert len(ends) == 2
            if ends & reached and (corridor not in doors or doors[corridor] in reached):
                reached |= ends
    assert reached == rooms


def walk_into_the_second_room(nodes):
    """The doorways are cut, so the server's physics lets a pawn through."""
    x, z = next(place(node) for node in nodes if node["name"] == "Room 2")
    lines = [{"op": "Play"}, {"op": "Walk", "seconds": 3, "forward": 1, "heading": math.atan2(-x, -z)}]
    output = subprocess.check_output(["jarvig", "do"], input="\n".join(map(json.dumps, lines)), encoding="utf-8")
    (pawn,) = json.loads(output.splitlines()[-1])["run"]["players"]
    assert pawn["grounded"] and math.dist(pawn["position"], (x, 0, z)) < 4, pawn


def outline(nodes):
    return [(node["name"], place(node), node.get("extras", {}).get("Enemy", {}).get("hp")) for node in nodes]


def main():
    empty = jarvig("status")["hash"]
    first = generate(1, 12)
    play_through(first, 12)
    assert jarvig("find", "type:Enemy", "Enemy.hp>20", "Enemy.patrol!=null")
    request({"op": "Undo"})
    assert jarvig("status")["hash"] == empty, "a dungeon is one step"

    for seed, count in [(2, 1), (3, 12), (4, 60)]:
        nodes = generate(seed, count)
        play_through(nodes, count)
        assert outline(nodes)[1:] != outline(first)[1:]
    assets = jarvig("assets")
    again = generate(1, 12)
    assert outline(again) == outline(first), "a seed gives one dungeon"
    assert jarvig("assets") == assets, "the prefabs are made once"
    walk_into_the_second_room(again)
    print("Every room of every dungeon can be reached, and each key lies before its door")


main()
