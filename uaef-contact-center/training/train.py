"""Rebuilds the local judge's weights, and prints its figures on sources that were left out.

Given a folder, it keeps the tuned encoders there and uses them again the next time.
"""

import hashlib
import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import base
import calibration
import dataset
import export
import numpy as np
import torch
from calibration import HeldOut
from cases import Case, cases_of
from fitting import fit
from folds import LEFT_OUT, NEVER_TRAINED_ON, SPREAD, fold_of, tune_all
from network import Ensemble
from sklearn.cluster import MiniBatchKMeans

from uaef_contact_center.judge.card import WEIGHTS, Card
from uaef_contact_center.judge.lines import Speaker
from uaef_contact_center.judge.model import Prediction
from uaef_contact_center.judge.sequence import Floats, distance, inputs

MEMBERS = 3
LANDMARKS = 512
WORKERS = 2


def main(folder: Path) -> None:
    if not base.BASE.exists():
        base.build()
    # One thread a worker gives the same weights on any number of cores.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(WORKERS, spawn, torch.set_num_threads, (1,)) as pool:
        encoder, readings = tune_all(pool, folder)
        cases = cases_of(dataset.samples(), readings)
        (reader, landmarks), *without = pool.map(partial(_fit_without, cases), LEFT_OUT)
    held_out = [
        (case, _predict(case, *without[fold_of(case.sample.example)]))
        for case in cases
        if case.source not in SPREAD and case.asked and case.sample.example.fully_marked
    ]
    lines = [each.line for sample in dataset.samples() for each in sample.lines]
    export.export_encoder(encoder, lines, WEIGHTS / "encoder.onnx")
    export.export_lines(encoder, landmarks, WEIGHTS / "lines.npz")
    export.export_reader(reader, inputs(cases[0].encoded), WEIGHTS / "reader.onnx")
    card = _card(held_out, sum(case.source not in NEVER_TRAINED_ON for case in cases))
    (WEIGHTS / "card.json").write_text(card.model_dump_json(indent=2) + "\n")
    _print_figures(held_out, card)


def _fit_without(cases: Sequence[Case], fold: int | None) -> tuple[Ensemble, Floats]:
    seen = [
        case
        for case in cases
        if fold_of(case.sample.example) != fold and case.source not in NEVER_TRAINED_ON
    ]
    topics = [step.topic for case in seen for step in case.steps if step.speaker != Speaker.TOOL]
    centres = MiniBatchKMeans(LANDMARKS, random_state=0).fit(topics).cluster_centers_
    return fit(seen, MEMBERS), centres / np.linalg.norm(centres, axis=1, keepdims=True)


@torch.no_grad()
def _predict(case: Case, reader: Ensemble, landmarks: Floats) -> Prediction:
    encoded = case.encoded
    chances = [each.numpy() for each in reader(torch.from_numpy(inputs(encoded)))]
    return Prediction._make([*chances, distance(encoded, landmarks)])


def _card(held_out: Sequence[HeldOut], conversations: int) -> Card:
    known = calibration.familiarity(held_out)
    sources = calibration.by_source(held_out).values()
    containment, resolution = (
        calibration.calibrate([calibration.rows_of(its, metric, known) for its in sources], metric)
        for metric in calibration.RIGHT
    )
    card = Card(
        version="",
        conversations=conversations,
        containment=containment,
        resolution=resolution,
        cause_threshold=calibration.cause_threshold(held_out),
        familiarity=known,
    )
    digest = hashlib.sha256(card.model_dump_json().encode())
    for path in sorted(WEIGHTS.glob("*.onnx")):
        digest.update(path.read_bytes())
    return card.model_copy(update={"version": digest.hexdigest()[:8]})


def _print_figures(held_out: Sequence[HeldOut], card: Card) -> None:
    languages = defaultdict(list)
    for case, prediction in held_out:
        languages[case.sample.example.language].append((case, prediction))
    for metric in calibration.RIGHT:
        print(f"{metric:14}", *(f"{name:>8}" for name in calibration.Figures._fields))
        for name, its in (calibration.by_source(held_out) | languages).items():
            rows = calibration.rows_of(its, metric, card.familiarity)
            size, *shares = calibration.measure(rows, getattr(card, metric))
            print(f"{name:14} {size:8}", *(f"{share:8.1%}" for share in shares))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
