"""What the tests of both ways to install share."""

import os
import re
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from support import BUILD_NAME, TRUTH, encode, excerpt, overlaps, parse_boxes, run, truth_of

# A user's shell, in which nothing leads to the checkout.
_OURS = ("BUILD", "LD_LIBRARY_PATH", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PYTHONPATH", "VENV")
OUTSIDE = {name: value for name, value in os.environ.items() if name not in _OURS}
# make exports the variables on its command line, so this finds the build's objects up to date.
THIS_BUILD = OUTSIDE | {"BUILD": BUILD_NAME}


def loaded_by(program):
    """The path of each library that it loads, but for the C and C++ run-time ones."""
    libraries = dict(re.findall(r"lib(\S+?)\.so\S* => (.+)", run("ldd", program, env={}).stdout))
    system = {"c", "dl", "gcc_s", "m", "pthread", "rt", "stdc++"}
    return {name: path.split(" (0x")[0] for name, path in libraries.items() if name not in system}


def check_command(faftrack, rendered, folder):
    """The main job, with the default model and with no other program within reach."""
    clip = excerpt(rendered, folder / "clip", 5)
    alone = {"PATH": "/none", "HOME": str(folder), "LD_DEBUG": "files"}
    for frames in (clip, encode(clip, folder / "clip.mp4")):
        rows = run(faftrack, "track", frames, "--truth", clip / TRUTH, cwd=folder, env=alone)
        assert overlaps(parse_boxes(rows.stdout), truth_of(clip)).min() > 0.7
    (plugin,) = re.findall(r"calling init: (.*libfaftrack-video.so)", rows.stderr)
    assert Path(plugin).resolve().is_relative_to(faftrack.parents[1])
    page = [faftrack, "ui", clip, "--model=histogram"]
    with subprocess.Popen(page, stdout=subprocess.PIPE, text=True, env={}) as server:
        try:
            address = server.stdout.readline().strip()
            assert b"<title>faftrack" in build_opener(ProxyHandler({})).open(address).read()
        finally:
            server.terminate()
