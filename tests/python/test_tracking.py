"""Whole tracks: the emulated CUDA back end, and accuracy on real sequences."""

import numpy as np
import pytest

from support import BUILD, FAFTRACK, OTB, excerpt, overlaps, parse_boxes, run, truth_of

GUARDED = ("Bird2", "Couple", "Crossing", "Dancer2", "David", "Man")
MIN_MEAN_AUC = {"--preset=tuned": 0.72, "--preset=fast": 0.7, "--model=histogram": 0.62}


def test_emulated_cuda_tracks_as_the_cpu_does(tmp_path, rendered):
    clip = excerpt(OTB / "Couple" if OTB.exists() else rendered, tmp_path, 12)
    cpu = parse_boxes(run(FAFTRACK, "track", clip, "--device=cpu", "--exact").stdout)
    result = run(BUILD / "tests/faftrack-emulated", "track", clip, "--device=cuda")
    assert "emulated" in result.stderr
    agreement = overlaps(parse_boxes(result.stdout), cpu)[1:]
    print(f"mean overlap {agreement.mean():.4f}, least {agreement.min():.4f}")
    assert agreement.mean() > 0.95
    assert overlaps(cpu, truth_of(clip)).mean() > 0.6


@pytest.mark.parametrize(
    ("program", "device", "frames"),
    [("stepped", "int8", 100), ("stepped", "avx2", 100), ("stepped-emulated", "cuda", 12)],
)
def test_a_step_from_the_same_state_matches_the_float_path(
    tmp_path, rendered, program, device, frames
):
    clip = excerpt(OTB / "Couple" if OTB.exists() else rendered, tmp_path, frames)
    mean = float(run(BUILD / "tests" / program, device, clip).stdout.split()[1])
    assert 0.97 < mean < 1


@pytest.mark.skipif(not OTB.exists(), reason="no OTB sequences; FAF_OTB names their folder")
@pytest.mark.parametrize("flag", MIN_MEAN_AUC)
def test_accuracy_on_real_sequences(flag):
    aucs = {}
    for name in GUARDED:
        boxes = parse_boxes(run(FAFTRACK, "track", OTB / name, flag).stdout)
        aucs[name] = (overlaps(boxes, truth_of(OTB / name))[:, None] > np.linspace(0, 1, 21)).mean()
    assert min(aucs.values()) > 0.5, aucs
    assert np.mean([*aucs.values()]) > MIN_MEAN_AUC[flag], aucs
