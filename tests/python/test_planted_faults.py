"""The tests, the monitor and the first-use check must notice a kernel broken on purpose."""

import os

import pytest

from support import BUILD, BUILD_NAME, ROOT, refusal, run

# The file to break, the kernel that includes it, and the test case to run.
GEMM = ("conv/implicit_gemm.cuh", "conv/octave_conv.cu", "CUDA tiles")
SPLIT = ("cuda/block.cuh", "learn/filter_product.cu", "CUDA learning")
DENSE = ("linear/dense.cu", "linear/dense.cu", "CUDA linear")
PRODUCT = ("linear/mat_mul.cu", "linear/mat_mul.cu", "CUDA score")
POOL = ("iou/prroi.cuh", "iou/prroi.cu", "CUDA RoI pooling")
VOTE = ("iou/vote.cu", "iou/vote.cu", "CUDA voting")
WRONG = "relative error"
FAULTS = {
    "no_stage_barrier": (*GEMM, "__syncthreads();  // This step has landed", "//", "race"),
    "no_epilogue_barrier": (*GEMM, "__syncthreads();  // The quarters overwrite", "//", "race"),
    "short_copy_wait": (
        *GEMM,
        "wait_copies<T::kStages - 2>",
        "wait_copies<T::kStages - 1>",
        "race",
    ),
    "no_swizzle": (
        *GEMM,
        "chunk ^ (row * kChunks / 8 % kChunks)",
        "chunk + 0 * row",
        "bank conflict",
    ),
    "wrong_fragment_row": (*GEMM, "lane() / 16 * 8 + lane() % 8", "lane() % 16", WRONG),
    "no_release": (*SPLIT, "__threadfence();  // Releases", "//", "race"),
    "no_acquire": (*SPLIT, "__threadfence();  // Acquires", "//", "race"),
    "no_dense_barrier": (*DENSE, "__syncthreads();", "", "race"),
    "strided_load": (
        *DENSE,
        "output * layer.inputs + input]",
        "input * layer.outputs + output]",
        "uncoalesced",
    ),
    "unpadded_slab": (*PRODUCT, "[kDepth + 2]", "[kDepth]", "bank conflict"),
    "wrong_bin": (*POOL, "bin / level_.bins", "bin % level_.bins", WRONG),
    "ignored_gate": (*VOTE, "if (!enter(op.batch)) return;", "await_earlier_kernels();", WRONG),
    "early_read": (*VOTE, "!enter(op.batch)", "!op.batch.open(target())", "await_earlier_kernels"),
}


def build(name, program, source, kernel, right, wrong):
    text = (ROOT / "kernels" / source).read_text()
    assert right in text
    folder = BUILD / "faults" / name
    (folder / "kernels" / source).parent.mkdir(parents=True, exist_ok=True)
    (folder / "kernels" / source).write_text(text.replace(right, wrong))
    (folder / "kernel.cu").write_text(f'#include "kernels/{kernel}"\n')
    # An outer make's job server is out of reach from here, but its variables must carry over.
    flags = [flag for flag in os.environ.get("MAKEFLAGS", "").split() if "jobserver" not in flag]
    environment = os.environ | {"MAKEFLAGS": " ".join(flags)}
    run("make", f"{BUILD_NAME}/faults/{name}/{program}", cwd=ROOT, env=environment)
    return folder / program


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_caught(name):
    source, kernel, test_case, right, wrong, finding = FAULTS[name]
    program = build(name, "tests", source, kernel, right, wrong)
    result = run(program, f"--test-case={test_case}", "-aa=1", check=False)
    assert result.returncode != 0
    assert finding in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("one_bad_tile", (*GEMM[:2], "/ kCorners;", "/ (blockDim.x == 64 ? 3 : kCorners);")),
        ("bad_pooling", (*POOL[:2], "bin / level_.bins", "bin % level_.bins")),
    ],
)
def test_a_card_that_miscalculates_is_refused_every_time(rendered, name, fault):
    program = build(name, "faftrack", *fault)
    for _ in range(2):
        assert "failed its check against the CPU" in refusal(program, "track", rendered)
