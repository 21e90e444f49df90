"""What nvcc made of the kernels."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from support import BUILD, run

TOOLS = Path(os.environ.get("FAF_CUDA_TOOLS", ""))
TENSOR_CORE_KERNELS = (
    *("conv", "stem", "refine_forward", "refine_backward", "product"),
    *("classify", "correlate", "project", "resemble"),
)
LOAD_WEIGHTS_EARLY = ("conv_kernel", "stem_kernel", "refine_")
# A convolution tile's products in a step of its K loop, and the most instructions around them.
K_LOOP_BUDGETS = {8: 75, 16: 85, 32: 140, 64: 160}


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


def k_loop(code):
    """The innermost loop that both copies and multiplies all four corners."""
    program = {int(at, 16): text for at, text in re.findall(r"/\*(\w{4,})\*/\s+(.*?);", code)}
    loops = [
        "\n".join(program[at] for at in range(int(back[1], 16), end + 1, 16))
        for end, text in program.items()
        if (back := re.search(r"BRA.*0x(\w+)", text)) and int(back[1], 16) < end
    ]
    fed = [loop for loop in loops if "LDGSTS" in loop]
    return min(fed, key=lambda loop: (-loop.count("HMMA"), len(loop))).splitlines()


@pytest.mark.parametrize("architecture", [80, 90])
def test_the_k_loop_spends_few_instructions_beside_its_products(architecture):
    for _, code in named(architecture, "conv"):
        loop = k_loop(code)
        assert len(loop) <= K_LOOP_BUDGETS[sum("HMMA" in line for line in loop)]


def loads_weights_early(name):
    """Of the convolution's tiles, only the deep ones do."""
    return any(part in name for part in LOAD_WEIGHTS_EARLY) and "TileILb0" not in name


def test_a_kernel_that_starts_early_reads_only_weights_before_it_waits():
    for name, code in kernels(90).items():
        before, wait, _ = code.partition("ACQBULK")
        assert wait, name
        assert not re.search(r"\b(STG|ATOMG|EXIT)\b", before), name
        assert bool(re.search(r"\b(LDG|LDGSTS)\b", before)) == loads_weights_early(name), name
        assert not re.search(r"LDG\S*\.CONSTANT", code), name
