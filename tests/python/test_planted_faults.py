"""The emulated tests must fail when a CUDA kernel is broken on purpose."""

import os

import pytest

from support import BUILD, BUILD_NAME, ROOT, run

CONV = ("conv/octave_conv.cu", "CUDA convolution")
FAULTS = {
    "no_stage_barrier": (*CONV, "__syncthreads();  // This step has landed", "//"),
    "no_epilogue_barrier": (*CONV, "__syncthreads();  // The quarters overwrite", "//"),
    "short_copy_wait": (*CONV, "wait_copies<kStages - 2>", "wait_copies<kStages - 1>"),
    "wrong_fragment_row": (*CONV, "lane() / 16 * 8 + lane() % 8", "lane() % 16"),
    "wrong_quad_corner": (*CONV, "* 2 + slice / 2", "* 2 + slice % 2"),
    "no_dense_barrier": ("linear/dense.cu", "CUDA linear", "__syncthreads();", ""),
    "wrong_bin": ("iou/prroi.cu", "CUDA RoI pooling", "bin / level.bins", "bin % level.bins"),
    "ignored_gate": ("iou/vote.cu", "CUDA voting", "if (!op.batch.open(target())) return;", ""),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_caught(name):
    source, test_case, right, wrong = FAULTS[name]
    text = (ROOT / "kernels" / source).read_text()
    assert right in text
    (BUILD / "faults").mkdir(exist_ok=True)
    (BUILD / "faults" / f"{name}.cu").write_text(text.replace(right, wrong))
    # An outer make's job server is out of reach from here, but its variables must carry over.
    flags = [flag for flag in os.environ.get("MAKEFLAGS", "").split() if "jobserver" not in flag]
    environment = os.environ | {"MAKEFLAGS": " ".join(flags)}
    run("make", f"{BUILD_NAME}/faults/{name}", cwd=ROOT, env=environment)
    result = run(BUILD / "faults" / name, f"--test-case={test_case}", "-aa=1", check=False)
    assert result.returncode != 0
    assert "relative error" in result.stdout
