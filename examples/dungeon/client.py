"""Talks to a world through the `jarvig` program, which finds its server in JARVIG_SERVER."""

import json
import subprocess
from typing import Any
from uuid import uuid4

Json = dict[str, Any]
Vector = tuple[float, float, float]


class JarvigError(Exception):
    """The world could not be reached, or refused a request."""


def run(arguments: list[str], text: str = "") -> Any:
    """What a command prints, as JSON."""
    try:
        done = subprocess.run(
            ["jarvig", "--json", *arguments], input=text, capture_output=True, encoding="utf-8", check=False
        )
    except OSError as error:
        raise JarvigError(f"jarvig cannot be started: {error}") from error
    if done.returncode != 0:
        raise JarvigError((done.stdout + done.stderr).strip())
    return json.loads(done.stdout)


def query(*arguments: str) -> list[Json]:
    """The rows of a command such as `find` or `assets`."""
    rows: list[Json] = run(list(arguments))
    return rows


class Request:
    """Commands that are applied whole or not at all, as one step that can be undone."""

    def __init__(self) -> None:
        self.commands: list[Json] = []

    def add(self, op: str, **keys: Any) -> None:
        """Adds any command."""
        self.commands.append({"op": op, **keys})

    def create(self, op: str, **keys: Any) -> str:
        """Adds a command that makes something. Choosing its uuid here lets later commands name it."""
        uuid = str(uuid4())
        self.add(op, uuid=uuid, **keys)
        return uuid

    def entity(self, name: str, parent: str | None = None, at: Vector = (0, 0, 0), **components: Json) -> str:
        """Adds an entity with these components."""
        components["Transform"] = {"position": at}
        return self.create("CreateEntity", name=name, parent=parent, components=components)

    def send(self) -> Json:
        """Carries the commands out, and gives the result."""
        result: Json = run(["do"], json.dumps(self.commands))
        return result
