"""Generates a dungeon of prefabs in the world that JARVIG_SERVER names, in place of an earlier one."""

import argparse
import math
import sys
from random import Random

import kit
from client import JarvigError, Request, Vector, query
from layout import Cell, Room, plan

PITCH = kit.ROOM_SIZE + kit.CORRIDOR_LENGTH
TAG = "generated-dungeon"
CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))


def centre(cell: Cell) -> Vector:
    return (cell[0] * PITCH, 0, cell[1] * PITCH)


class Builder:
    """Turns planned rooms into commands."""

    def __init__(self, request: Request, name: str, random: Random) -> None:
        self.request = request
        self.random = random
        self.prefabs = kit.provide(request)
        self.root = request.entity(name, Tags={"tags": [TAG]})
        self.rooms: dict[Cell, str] = {}

    def place(self, prefab: str, name: str, parent: str, at: Vector = (0, 0, 0), heading: float = 0) -> str:
        rotation = (0, math.sin(heading / 2), 0, math.cos(heading / 2))
        return self.request.create(
            "PlacePrefab", prefab=self.prefabs[prefab], name=name, parent=parent, position=at, rotation=rotation
        )

    def override(self, target: str, component: str, field: str, value: object) -> None:
        self.request.add("SetProperty", target=target, component=component, field=field, value=value)

    def add_room(self, room: Room) -> None:
        number = len(self.rooms) + 1
        uuid = self.rooms[room.cell] = self.place("Room", f"Room {number}", self.root, centre(room.cell))
        for x, z in self.random.sample(CORNERS, 2):
            self.place("Torch", "Torch", uuid, (3 * x, 0, 3 * z))
        if room.entered_from is None:
            self.request.entity("Spawn", uuid, (0, 0.1, 0), Spawn={})
            return
        corridor = self.add_corridor(number, room.entered_from, room.cell)
        if room.key_cell is not None:
            self.add_door(number, corridor, self.rooms[room.key_cell])
        if self.random.random() < 0.5:
            self.add_enemy(number, uuid)

    def add_corridor(self, number: int, start: Cell, end: Cell) -> str:
        dx, dz = end[0] - start[0], end[1] - start[1]
        heading = math.pi / 2 if dx else 0
        wall = (kit.ROOM_SIZE - kit.WALL) / 2
        for cell, offset in ((start, wall), (end, -wall)):
            self.place("Doorway", "Doorway", self.rooms[cell], (dx * offset, kit.DOORWAY[1] / 2, dz * offset), heading)
        x, y, z = centre(start)
        middle = (x + dx * PITCH / 2, y, z + dz * PITCH / 2)
        return self.place("Corridor", f"Corridor {number}", self.root, middle, heading)

    def add_door(self, number: int, corridor: str, key_room: str) -> None:
        at = (self.random.uniform(-2, 2), 1, self.random.choice((-2.5, 2.5)))
        key = self.place("Key", f"Key {number}", key_room, at)
        self.override(self.place("Door", f"Door {number}", corridor), "Door", "key", key)

    def add_enemy(self, number: int, room: str) -> None:
        """Enemies get tougher further in."""
        points = [(2 * x, 0, 2 * z) for x, z in CORNERS]
        patrol = self.request.entity(f"Patrol {number}", room, Path={"points": points, "closed": True})
        enemy = self.place("Enemy", f"Enemy {number}", room, points[0])
        self.override(enemy, "Enemy", "patrol", patrol)
        self.override(enemy, "Enemy", "hp", 10 + 5 * number)


def generate(seed: int, count: int) -> int:
    """Gives the world's new revision."""
    request, random = Request(), Random(seed)
    if earlier := [row["uuid"] for row in query("find", f"tag:{TAG}")]:
        request.add("DestroyTree", targets=earlier)
    builder = Builder(request, f"Dungeon {seed}", random)
    for room in plan(count, random):
        builder.add_room(room)
    return int(request.send()["revision"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the same seed gives the same dungeon")
    parser.add_argument("--rooms", type=int, default=12)
    arguments = parser.parse_args()
    if arguments.rooms < 1:
        parser.error("a dungeon needs at least one room")
    try:
        revision = generate(arguments.seed, arguments.rooms)
    except JarvigError as error:
        sys.exit(f"Nothing was generated: {error}")
    print(f"Generated {arguments.rooms} rooms, as revision {revision}")


if __name__ == "__main__":
    main()
