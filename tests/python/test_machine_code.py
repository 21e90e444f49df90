"""What nvcc made of the kernels."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from support import BUILD, run

TOOLS = Path(os.environ.get("FAF_CUDA_TOOLS", ""))
TENSOR_CORE_KERNELS = ("conv", "stem", "refine", "product", "correlate", "project", "resemble")


def skip(reason):
    """In CI, a build that overlooked nvcc must not pass for one that was checked."""
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc and os.environ.get("CI"):
        pytest.fail(f"{reason}, although there is {nvcc}")
    pytest.skip(reason)


@cache
def kernels(architecture):
    """Each kernel's mangled name and SASS."""
    if "no CUDA back end" in run(BUILD / "faftrack", "info").stdout:
        skip("built without nvcc")
    environment = os.environ | {"NVDISASM_PATH": str(TOOLS)}
    command = TOOLS / "cuobjdump", "-sass", f"-arch=sm_{architecture}", BUILD / "libfaftrack.a"
    parts = run(*command, env=environment).stdout.split("Function : ")[1:]
    if not parts:
        skip(f"not built for sm_{architecture}")
    assert len(parts) > 25
    return dict(part.split("\n", 1) for part in parts)


def named(architecture, *names):
    found = [
        (n, [s for k, s in kernels(architecture).items() if f"{n}_kernel" in k]) for n in names
    ]
    assert all(codes for _, codes in found)
    return [(name, code) for name, codes in found for code in codes]


@pytest.mark.parametrize("architecture", [80, 90])
def test_no_kernel_touches_local_memory(architecture):
    assert not [k for k, code in kernels(architecture).items() if re.search(r"\b(LDL|STL)\b", code)]


@pytest.mark.parametrize("architecture", [75, 80, 90])
def test_products_run_on_the_tensor_cores(architecture):
    instruction = "HMMA.1688.F32" if architecture == 75 else "HMMA.16816.F32"
    for name, code in named(architecture, *TENSOR_CORE_KERNELS):
        assert instruction in code, name


@pytest.mark.parametrize("architecture", [80, 90])
def test_convolutions_copy_asynchronously_and_load_whole_matrices(architecture):
    for name, code in named(architecture, "conv", "stem"):
        assert re.search(r"LDGSTS\S*\.128", code), name
        assert "LDSM.16.M88.4" in code, name


def test_a_kernel_that_starts_early_waits_before_it_uses_global_memory():
    for name, code in kernels(90).items():
        assert re.search(r"\b(ACQBULK|LDG|STG|LDGSTS|ATOMG|EXIT)\b", code)[1] == "ACQBULK", name
        assert not re.search(r"LDG\S*\.CONSTANT", code), name
