"""What the checks share. scripts/with-server gives them a server, and a folder to work in."""

import json
import struct
import subprocess
from pathlib import Path
from uuid import uuid4


def jarvig(*arguments, text=None):
    """What a command prints, as JSON."""
    done = subprocess.run(
        ["jarvig", "--json", *arguments], input=text, stdout=subprocess.PIPE, encoding="utf-8", check=False
    )
    assert done.returncode == 0, f"jarvig {' '.join(arguments)}: {done.stdout}"
    return json.loads(done.stdout)


def request(*commands, options=()):
    return jarvig(*options, "do", text=json.dumps(commands if len(commands) > 1 else commands[0]))


def entity(name, position=(0, 0, 0), **components):
    """A command that creates one."""
    components["Transform"] = {"position": position}
    return {"op": "CreateEntity", "uuid": str(uuid4()), "name": name, "components": components}


def set_property(target, component, field, value):
    return {"op": "SetProperty", "target": target, "component": component, "field": field, "value": value}


def read_glb(file):
    """Its JSON."""
    data = Path(file).read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length])


def export(file, *options):
    """The JSON of a new export."""
    jarvig("export", file, *options)
    return read_glb(file)
