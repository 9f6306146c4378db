"""Plans a dungeon on a grid, such that each door's key lies before that door."""

from dataclasses import dataclass
from random import Random

Cell = tuple[int, int]
START: Cell = (0, 0)
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1))
ROOMS_PER_DOOR = 3


@dataclass(frozen=True)
class Room:
    """A room, and the corridor that leads to it."""

    cell: Cell
    entered_from: Cell | None = None
    key_cell: Cell | None = None
    """Where the key of the corridor's door lies, if it has a door."""


def plan(count: int, random: Random) -> list[Room]:
    """The rooms, in an order in which they can be reached. They form a tree."""
    rooms = [Room(START)]
    taken = {START}
    exits = [(START, direction) for direction in DIRECTIONS]
    while len(rooms) < count:
        # Taking recent exits gives long passages rather than one clump.
        source, (dx, dz) = exits.pop(random.randrange(max(0, len(exits) - 6), len(exits)))
        cell = (source[0] + dx, source[1] + dz)
        if cell in taken:
            continue
        has_door = len(rooms) % ROOMS_PER_DOOR == 0
        key_cell = random.choice(rooms[-ROOMS_PER_DOOR:]).cell if has_door else None
        rooms.append(Room(cell, source, key_cell))
        taken.add(cell)
        exits += [(cell, direction) for direction in DIRECTIONS]
    return rooms
