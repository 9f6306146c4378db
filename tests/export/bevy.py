"""Plays examples/bevy in the village, and times a colleague's edits: bevy.py GAME SCREENSHOT"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from world import entity, jarvig, request, set_property

LIMIT_SECONDS = 2
ENEMY = [
    {"name": "hp", "type": "int", "default": 30},
    {"name": "speed", "type": "float", "default": 1.5},
    {"name": "sight", "type": "float", "default": 4},
    {"name": "patrol", "type": "entity"},
]


def furnish():
    """Puts a key and its door ahead of the Spawn, and two enemies beyond, whose uuids it gives."""
    (spawn,) = jarvig("find", "type:Spawn")
    x, y, z = jarvig("show", spawn["uuid"])["world_position"]
    key = entity("Iron key", (x, y + 1, z - 2.5), Block={"size": [0.4, 0.1, 0.1]})
    wood = {"size": [1, 1.2, 0.1], "material": "builtin:wood"}
    door = entity("Wicket", (x, y + 0.6, z - 4), Block=wood, Door={"key": key["uuid"]})
    body = {"shape": "cone", "size": [1, 3, 1], "material": "builtin:roof"}
    path = entity("Beat", (x, y, z - 12), Path={"points": [[-2, 1, 0], [2, 1, 0]]})
    guard = entity("Guard", (x, y + 1, z - 12), Block=body, Enemy={"patrol": path["uuid"], "sight": 0})
    hunter = entity("Hunter", (x + 1, y + 1, z - 9), Block=body, Enemy={"sight": 0})
    request({"op": "DefineType", "name": "Enemy", "fields": ENEMY}, key, door, path, guard, hunter)
    return guard["uuid"], hunter["uuid"]


def start(stack, command, log):
    with open(log, "w") as output:
        process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
    stack.callback(process.terminate)


def wait_for(text, log="game.log"):
    deadline = time.monotonic() + 120
    while text not in Path(log).read_text():
        assert time.monotonic() < deadline, f"{log} never said {text}:\n{Path(log).read_text()}"
        time.sleep(0.02)


def xdotool(*words):
    subprocess.run(["xdotool", "search", "--onlyvisible", "--name", "jarvig-bevy-game", *words], check=True)


def main(stack):
    game, screenshot = sys.argv[1:]
    guard, hunter = furnish()
    link = subprocess.check_output(["jarvig", "invite", "colleague", "--role", "editor"], stderr=subprocess.DEVNULL)
    Path("colleague.invite").write_bytes(link)
    colleague = ("--server", "colleague.invite")

    Path("assets").mkdir()
    start(stack, ["jarvig", "export", "assets/level.glb", "--collision", "none", "--watch"], "export.log")
    wait_for("level.glb", "export.log")
    os.environ.pop("WAYLAND_DISPLAY", None)
    start(stack, [game, "assets/level.glb"], "game.log")
    for line in ("Storehouse door opens with Brass key", "Wicket opens with Iron key", "Guard has 30 hp"):
        wait_for(line)
    # Its first frames wait for shaders.
    time.sleep(20)
    subprocess.run(["import", "-window", "root", screenshot], check=True)

    # A software renderer takes seconds over a large frame, and a reload takes several frames.
    xdotool("windowsize", "160", "90")
    xdotool("windowfocus", "--sync", "keydown", "w")
    wait_for("Picked up Iron key")
    wait_for("Opened Wicket")
    xdotool("keyup", "w")

    delays = []
    for hp in range(31, 36):
        time.sleep(3)
        began = time.monotonic()
        request(set_property(guard, "Enemy", "hp", hp), options=colleague)
        wait_for(f"Guard has {hp} hp")
        delays.append(time.monotonic() - began)
    print("A colleague's edits reach the running game in", ", ".join(f"{delay:.2f} s" for delay in delays))

    request(set_property(hunter, "Enemy", "sight", 50), options=colleague)
    wait_for("Caught by Hunter")
    print(f"The key opens its door, and an enemy gives chase. {screenshot} shows the game")
    assert max(delays) < LIMIT_SECONDS


with ExitStack() as processes:
    main(processes)
