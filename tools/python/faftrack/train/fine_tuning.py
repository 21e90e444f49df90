"""Adapts a model to a user's clips, with no recipe: trains, scores and calibrates it."""

import json
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import faftrack
from faftrack.convert.drafts import drafting
from faftrack.convert.model_file import Weights, write_model
from faftrack.convert.reader import read_weights
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import OctaveHistograms
from faftrack.train.benchmarks import Clip, evaluate, tracks_of
from faftrack.train.calibration import overlaps, refit_score
from faftrack.train.recipe import Recipe, Source
from faftrack.train.run import Run

DEFAULT_STEPS = 400
_HELD_BACK_ONE_IN, _MOST_HELD_BACK = 5, 20
_START_EVERY = 100


def _write(path: Path, content: bytes) -> None:
    with drafting(path) as draft:
        draft.write_bytes(content)


def _claim(folder: Path, start: str, data: Path) -> Path:
    """Returns the folder's copy of the start model. Only a run of this kind is carried on."""
    origin = {"data": str(data.resolve()), "model": faftrack.Model(start).fingerprint}
    record, copy = folder / "fine-tuning.json", folder / "start.safetensors"
    if not record.exists() and folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder}: it holds other files; give a new folder")
    if record.exists() and json.loads(record.read_bytes()) != origin:
        raise ValueError(f"{folder}: it holds a run from another model or other data")
    folder.mkdir(parents=True, exist_ok=True)
    _write(record, json.dumps(origin).encode())
    _write(copy, faftrack.Model.builtin_file(start) or Path(start).read_bytes())
    return copy


def _hold_back(clips: list[Clip], data: Path) -> list[str]:
    scenes = sorted({track.scene for track in tracks_of(clips)})
    if len(scenes) < 2:
        raise ValueError(
            f"{data}: fine-tuning needs two clips with a target of 16 pixels or more, one of them "
            f"to test on, and it has {len(scenes)}"
        )
    count = min(max(len(scenes) // _HELD_BACK_ONE_IN, 1), _MOST_HELD_BACK)
    return sorted(sorted(scenes, key=lambda name: zlib.crc32(name.encode()))[:count])


def _recipe(start: Path, frames: Path, data: Path, held_back: list[str], steps: int) -> Recipe:
    """Only the head learns. A few clips would make the features and the embedding forget."""
    net, parameters = read_weights(start).net, faftrack.Model(start).parameters
    if not isinstance(net, FafNet | OctaveHistograms):
        raise ValueError("the AlexNet trunk cannot be trained")
    side = int(parameters["crop_side"])
    return Recipe(
        net.architecture,
        [Source("clips", str(frames), str(data), 1)],
        steps,
        bfloat16=False,
        held_back=held_back,
        start_from=str(start),
        train_backbone=False,
        frozen_heads=["identity"],
        learning_rate=3e-4,
        warmup_steps=steps // 20,
        decay_steps=steps,
        batch_norm_steps=0,
        crop_sides=(160, 128, 192) if isinstance(net, FafNet) else (side,),
        batch_pixels=400_000,
        target_side=min(max(side / parameters["search_factor"], 16), 80),
    )


def _score(model: Path, data: Path, clips: list[Clip], results: Path) -> float:
    shutil.rmtree(results, ignore_errors=True)
    names = [f"--sequences={clip['name']}" for clip in clips]
    flags = "--starts", _START_EVERY, "--model", model, "--out", results, "--json"
    return float(json.loads("".join(evaluate(data, *names, *flags)))[0]["auc"])


def _calibrated(weights: Weights, model: Path, clips: list[Clip], results: Path) -> Weights:
    scores, boxes, truths = [], [], []
    for clip in clips:
        truth = dict(zip(clip["numbers"], clip["boxes"], strict=True))
        for trial in (results / "starts" / clip["name"]).glob("*.jsonl"):
            for row in map(json.loads, trial.read_bytes().splitlines()[1:]):
                if row["status"] != "lost" and row["frame"] in truth:
                    scores.append(row["score"])
                    boxes.append(row["box"])
                    truths.append(truth[row["frame"]])
    found, wanted = (np.array(rows, float).reshape(-1, 4) for rows in (boxes, truths))
    fitted = refit_score(
        faftrack.Model(model).parameters, np.array(scores), overlaps(found, wanted) > 0.5
    )
    return replace(weights, parameters=weights.parameters | fitted)


def fine_tune(
    start: str, data: Path, folder: Path, steps: int, device: torch.device, workers: int
) -> None:
    """`start` is a built-in model's name or a model file. It ends in folder/model.safetensors."""
    copy, frames = _claim(folder, start, data), folder / "frames"
    clips = [json.loads(line) for line in evaluate(data, "--describe", "--out", frames)]
    held_back = _hold_back(clips, data)
    footage = {clip["footage"] for clip in clips if clip["name"] in held_back}
    tests = [clip for clip in clips if clip["footage"] in footage]
    print(f"Training on {len(clips) - len(tests)} of {len(clips)} clips.")
    print("Held back:", ", ".join(clip["name"] for clip in tests), flush=True)
    before = _score(copy, data, tests, folder / "before")

    recipe = _recipe(copy, frames, data, held_back, steps)
    Run(recipe, Path(), folder, device).train(workers)
    weights = replace(read_weights(copy), net=read_weights(folder / "checkpoint.pt").net)
    model = folder / "model.safetensors"
    _write(model, write_model(weights))
    after = _score(model, data, tests, folder / "after")
    _write(model, write_model(_calibrated(weights, model, tests, folder / "after")))

    print(f"AUC on the clips held back: {before:.3f} before, {after:.3f} after.")
    if after <= before:
        print(f"That is no gain, so stay with --model {start}, or label more clips.")
    print(f"Wrote {model}, with its score fitted to those clips.")
