"""Rebuilds the local judge's weights from the conversations in this folder.

Each member of the ensemble is trained without one fold of industries. Its verdicts on that fold
set the temperature and the thresholds, and are the figures that this prints.
"""

import hashlib

import torch
from dataset import Sample, folds_by_industry, load, load_phrases
from fitting import fit
from network import EncodedLine, Member, export
from torch import Tensor
from torch.nn.functional import cross_entropy

from uaef.judges import SentenceEncoder
from uaef_contact_center.local.head import CLASSES, WEIGHTS, HeadCard

FOLDS = 5
SHAKIEST = 200
SHAKIEST_RIGHT = 0.85


def cross_fit(samples: list[Sample], phrases: list[EncodedLine]) -> tuple[list[Member], Tensor]:
    """The members, and each sample's logits from the one that did not see it."""
    folds = folds_by_industry(samples, FOLDS)
    members = []
    for fold in range(FOLDS):
        print(f"Training member {fold + 1} of {FOLDS}", flush=True)
        seen = [sample for sample, its in zip(samples, folds, strict=True) if its != fold]
        members.append(fit(seen, phrases, seed=fold))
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


def choose_threshold(metric: str, probabilities: Tensor, labels: Tensor) -> float:
    """The least confidence at which even the shakiest decided verdicts are right often enough.

    The accuracy of all decided verdicts would be a poor guide. Most of ours are near certain, and
    would carry doubtful ones that are far commoner in other people's conversations.
    """
    confidence, order = torch.maximum(probabilities, 1 - probabilities).sort()
    right = ((probabilities >= 0.5) == labels)[order].float()
    first = int((right.unfold(0, SHAKIEST, 1).mean(1) >= SHAKIEST_RIGHT).nonzero()[0])
    threshold, decided = round(float(confidence[first]), 2), 1 - first / len(right)
    print(f"{metric}: {right[first:].mean():.1%} right, {decided:.1%} decided, at {threshold}")
    return threshold


def main() -> None:
    torch.set_num_threads(1)  # the same weights on any number of cores
    encoder = SentenceEncoder()
    samples = load(encoder)
    members, logits = cross_fit(samples, load_phrases(encoder))
    temperature = best_temperature(logits, torch.tensor([sample.label for sample in samples]))
    thresholds = {
        f"{metric}_threshold": choose_threshold(metric, *held_out)
        for metric, held_out in halves(samples, (logits / temperature).softmax(1)).items()
    }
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
