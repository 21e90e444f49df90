"""Has make build a wheel's native files, and tells hatchling where they are."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" and os.environ.get("FAF_NO_BUILD"):
            return
        build = Path(os.environ.get("BUILD", "build"))
        build_data.update(pure_python=False, infer_tag=True)
        if version == "editable":
            self.make("module", f"{build}/faftrack")
            build_data["shared_scripts"][f"{build}/faftrack"] = "faftrack"
        else:
            self.make("wheel-files")
            build_data["shared_scripts"][f"{build}/wheel/faftrack"] = "faftrack"
            build_data["force_include"][f"{build}/wheel/package"] = "faftrack"

    def make(self, *targets: str) -> None:
        if not shutil.which("make"):
            sys.exit("faftrack's build needs GNU make, which is missing (apt-get install make)")
        command = ["make", "-s", "APT=no", f"FOR_PYTHON={sys.executable}"]
        if subprocess.run([*command, *targets], cwd=self.root).returncode != 0:
            subprocess.run([*command, "missing-packages"], cwd=self.root)
            sys.exit(1)
