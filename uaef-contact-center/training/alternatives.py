"""Measures the designs that the judge was chosen over, on one fold of held-out industries."""

from collections.abc import Sequence

import numpy as np
import torch
from dataset import Sample, folds_by_industry, load, load_phrases
from fitting import fit
from network import POSSIBLE_ACTS, Member
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from train import FOLDS, halves
from transformers import AutoModel, AutoTokenizer

from uaef.judges import SentenceEncoder
from uaef_contact_center.local.head import CLASSES
from uaef_contact_center.local.lines import ACTS, Speaker

OURS = "sentence-transformers/all-MiniLM-L6-v2"
ENCODERS = (OURS, "sentence-transformers/all-MiniLM-L12-v2", "intfloat/e5-small-v2")
EVERY = 3  # a third of the data, since the larger encoders are slow
HANDOFFS = {"transfer", "ticket", "redirect", "accept", "human"}
SUCCESSES = {"done", "answer", "steps", "works"}
FAILURES = {"refuse", "unavailable", "cannot", "error", "confused", "fails", "giveup", "ask"}


class NamedEncoder(SentenceEncoder):
    """Any encoder on the model hub, not quantised."""

    def __init__(self, name: str) -> None:
        self._split, self._model = (
            AutoTokenizer.from_pretrained(name),
            AutoModel.from_pretrained(name),
        )

    def token_vectors(self, texts: Sequence[str]) -> list[np.ndarray]:
        inputs = self._split(list(texts), padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            states = self._model(**inputs).last_hidden_state.float().numpy()
        return [
            rows[:length] for rows, length in zip(states, inputs.attention_mask.sum(1), strict=True)
        ]


def by_sequence(member: Member, samples: list[Sample]) -> Tensor:
    return torch.cat([member([sample.encoded])[0] for sample in samples]).softmax(1)


def by_rules(member: Member, samples: list[Sample]) -> Tensor:
    """The same acts, combined by the written rules in place of the second network."""

    def outcome(sample: Sample) -> int:
        possible = POSSIBLE_ACTS[[int(line.speaker) for line in sample.encoded]]
        chances = member([sample.encoded])[1].sigmoid() * possible
        lines = [{act for act, p in zip(ACTS, row, strict=True) if p > 0.5} for row in chances]

        def last(acts: set[str]) -> int:
            return max((n for n, found in enumerate(lines) if found & acts), default=-1)

        contained = last(HANDOFFS) <= last({"works", "decline"})
        resolved = last({"person"}) <= last({"decline"}) and last(SUCCESSES) > last(FAILURES)
        return 2 * contained + (resolved and (contained or last({"steps"}) >= 0))

    return torch.eye(len(CLASSES))[[outcome(sample) for sample in samples]]


def by_whole_conversation(training: list[Sample], samples: list[Sample]) -> Tensor:
    """A logistic head over each speaker's mean and last sentence vector."""

    def features(sample: Sample) -> np.ndarray:
        parts = []
        for speaker in Speaker:
            said = [
                line.tokens.float().mean(0) for line in sample.encoded if line.speaker == speaker
            ]
            said = said or [torch.zeros(sample.encoded[0].tokens.shape[1])]
            parts += [torch.stack(said).mean(0), said[-1]]
        return torch.cat(parts).numpy()

    head = LogisticRegression(C=0.1, max_iter=2000)
    head.fit(list(map(features, training)), [sample.label for sample in training])
    return torch.tensor(head.predict_proba(list(map(features, samples))))


def show(design: str, samples: list[Sample], classes: Tensor) -> None:
    right = {
        metric: f"{((chances >= 0.5) == labels).float().mean():.1%}"
        for metric, (chances, labels) in halves(samples, classes).items()
    }
    print(f"{design}, all {len(samples)} decided: {right}", flush=True)


def main() -> None:
    torch.set_num_threads(1)
    for name in ENCODERS:
        encoder = NamedEncoder(name)
        samples = load(encoder, EVERY)
        folds = list(zip(samples, folds_by_industry(samples, FOLDS), strict=True))
        training, held_out = [s for s, fold in folds if fold], [s for s, fold in folds if not fold]
        member = fit(training, load_phrases(encoder, EVERY), seed=0)
        with torch.no_grad():
            show(name, held_out, by_sequence(member, held_out))
            if name == OURS:
                show("acts and rules", held_out, by_rules(member, held_out))
                show("whole conversation", held_out, by_whole_conversation(training, held_out))


if __name__ == "__main__":
    main()
