"""Rebuilds the local judge's weights from the conversations in this folder.

Each member of the ensemble is trained without one fold of industries. Its verdicts on that fold
set the temperature and the thresholds, and are the figures that this prints.
"""

import hashlib
from collections.abc import Callable

import torch
from dataset import Sample, folds_by_industry, load
from fitting import fit
from network import Member, export
from torch import Tensor
from torch.nn.functional import cross_entropy

from uaef.judges import SentenceEncoder
from uaef_contact_center.local.head import CLASSES, WEIGHTS, HeadCard

FOLDS = 5
# Above what the judge promises, since real conversations are further off than another industry is.
CONTAINMENT_ACCURACY = 0.98
RESOLUTION_ACCURACY = 0.95


def cross_fit(samples: list[Sample]) -> tuple[list[Member], Tensor]:
    """The members, and each sample's logits from the one that did not see it."""
    folds = folds_by_industry(samples, FOLDS)
    members = []
    for fold in range(FOLDS):
        print(f"Training member {fold + 1} of {FOLDS}", flush=True)
        members.append(fit([s for s, its in zip(samples, folds, strict=True) if its != fold], fold))
    with torch.no_grad():
        outputs = [members[fold]([s.encoded]) for s, fold in zip(samples, folds, strict=True)]
    return members, torch.cat([classes for classes, _ in outputs])


def best_temperature(logits: Tensor, labels: Tensor) -> float:
    return min(
        (n / 20 for n in range(10, 60)), key=lambda t: float(cross_entropy(logits / t, labels))
    )


def halves(samples: list[Sample], classes: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
    """For each metric, the probabilities and the labels, where the customer asked for something."""
    labels = torch.tensor([sample.label for sample in samples])
    asked = labels != CLASSES.index("nothing asked")
    outcomes = classes[:, :4] / classes[:, :4].sum(1, keepdim=True)
    no_transfer = torch.tensor([not sample.has_transfer for sample in samples])
    contained, resolved = outcomes[:, 2:].sum(1) * no_transfer, outcomes[:, 1::2].sum(1)
    return {
        "containment": (contained[asked], labels[asked] // 2 == 1),
        "resolution": (resolved[asked], labels[asked] % 2 == 1),
    }


def at_threshold(probabilities: Tensor, labels: Tensor) -> Callable[[float], tuple[float, float]]:
    """A function from a threshold to the share that is right of those decided, and that decided."""

    def measure(threshold: float) -> tuple[float, float]:
        decided = torch.maximum(probabilities, 1 - probabilities) >= threshold
        right = (probabilities >= 0.5) == labels
        return float(right[decided].float().mean()), float(decided.float().mean())

    return measure


def main() -> None:
    torch.set_num_threads(1)  # the same weights on any number of cores
    encoder = SentenceEncoder()
    samples = load(encoder)
    members, logits = cross_fit(samples)
    temperature = best_temperature(logits, torch.tensor([sample.label for sample in samples]))
    thresholds = {}
    wanted = {"containment": CONTAINMENT_ACCURACY, "resolution": RESOLUTION_ACCURACY}
    for metric, held_out in halves(samples, (logits / temperature).softmax(1)).items():
        measure = at_threshold(*held_out)
        threshold = next(n / 100 for n in range(60, 100) if measure(n / 100)[0] >= wanted[metric])
        thresholds[f"{metric}_threshold"] = threshold
        right, decided = measure(threshold)
        print(f"{metric}, held out: {right:.1%} right, {decided:.1%} decided at {threshold}")
    WEIGHTS.mkdir(exist_ok=True)
    export(members, temperature, WEIGHTS)
    digest = hashlib.sha256(repr(thresholds).encode())
    for path in sorted(WEIGHTS.glob("*.onnx")):
        digest.update(path.read_bytes())
    card = HeadCard(
        version=digest.hexdigest()[:8],
        encoder_sha256=encoder.fingerprint,
        conversations=len(samples),
        **thresholds,
    )
    (WEIGHTS / "card.json").write_text(card.model_dump_json(indent=2) + "\n")


if __name__ == "__main__":
    main()
