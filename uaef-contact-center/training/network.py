"""The head's network, and its export to ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, one_hot, relu

from uaef_contact_center.local.head import CLASSES
from uaef_contact_center.local.lines import ACTS, ACTS_BY_SPEAKER, Speaker

ENCODER_WIDTH = 384
LINE_WIDTH = 128
MEMORY_WIDTH = 48
SHARE_WITH_STRAY_ACTS = 0.3
POSSIBLE_ACTS = torch.tensor(
    [[float(act in ACTS_BY_SPEAKER[speaker].split()) for act in ACTS] for speaker in Speaker]
)


@dataclass(frozen=True)
class EncodedLine:
    tokens: Tensor
    speaker: int
    failed: bool
    acts: frozenset[str]
    targets: Tensor


class Member(nn.Module):
    """Token vectors -> what each line does -> the conversation's outcome.

    The second stage sees the acts alone. Given the wording too, it learns which topics end badly.
    """

    def __init__(self) -> None:
        super().__init__()
        self.token = nn.Linear(ENCODER_WIDTH, LINE_WIDTH)
        self.speaker = nn.Embedding(len(Speaker), LINE_WIDTH)
        nn.init.zeros_(self.speaker.weight)
        self.phrase = nn.Linear(3 * LINE_WIDTH, LINE_WIDTH)
        self.line = nn.Linear(2 * LINE_WIDTH, LINE_WIDTH)
        self.acts = nn.Linear(LINE_WIDTH, len(ACTS))
        self.summary = nn.Linear(len(ACTS) + len(Speaker) + 1, MEMORY_WIDTH)
        self.memory = nn.GRU(MEMORY_WIDTH, MEMORY_WIDTH, bidirectional=True)
        self.outcome = nn.Linear(4 * MEMORY_WIDTH, len(CLASSES))

    def forward(self, conversations: Sequence[Sequence[EncodedLine]]) -> tuple[Tensor, Tensor]:
        """The logits of each conversation's class, and of each line's acts."""
        lines = [line for conversation in conversations for line in conversation]
        lengths = torch.tensor([len(line.tokens) for line in lines])
        speakers = torch.tensor([line.speaker for line in lines])
        owner = torch.repeat_interleave(lengths)
        tokens = torch.cat([line.tokens for line in lines])
        if self.training:
            tokens = tokens * dropout(torch.ones(len(lines), ENCODER_WIDTH), 0.3).to(tokens)[owner]
        with torch.autocast("cpu", torch.bfloat16):
            phrases = self.phrases(tokens, speakers[owner])
        phrases = phrases[owner[:-2] == owner[2:]].float()  # none that straddles two lines
        pooled = [
            torch.segment_reduce(phrases, how, lengths=lengths - 2) for how in ("max", "mean")
        ]
        failed = torch.tensor([float(line.failed) for line in lines])
        logits, summaries = self.read_lines(torch.cat(pooled, 1), speakers, failed)
        packed = nn.utils.rnn.pack_sequence(
            summaries.split([len(conversation) for conversation in conversations]), False
        )
        states, ends = self.memory(packed)
        states, _ = nn.utils.rnn.pad_packed_sequence(states, padding_value=-1)
        return self.conclude(states, ends), logits

    def phrases(self, tokens: Tensor, speakers: Tensor) -> Tensor:
        """A vector for each three tokens in a row, so that "not" can bear on its neighbours."""
        single = relu(self.token(tokens) + self.speaker(speakers))
        return relu(self.phrase(torch.cat([single[:-2], single[1:-1], single[2:]], 1)))

    def read_lines(self, pooled: Tensor, speakers: Tensor, failed: Tensor) -> tuple[Tensor, Tensor]:
        line = dropout(relu(self.line(dropout(pooled, 0.2, self.training))), 0.1, self.training)
        logits = self.acts(line)
        acts = logits.sigmoid() * POSSIBLE_ACTS[speakers]
        if self.training:  # on unfamiliar text the first stage sees acts that are not there
            strength = torch.rand(len(acts), 1) * (torch.rand(len(acts), 1) < SHARE_WITH_STRAY_ACTS)
            stray = acts.detach()[torch.randperm(len(acts))] * POSSIBLE_ACTS[speakers]
            acts = torch.maximum(acts, strength * stray)
        known = [
            3 * acts,
            one_hot(speakers, len(Speaker)).float(),
            failed[:, None],
        ]
        return logits, relu(self.summary(torch.cat(known, 1)))

    def conclude(self, states: Tensor, ends: Tensor) -> Tensor:
        seen = torch.cat([states.amax(0), ends[0], ends[1]], 1)
        return self.outcome(dropout(seen, 0.2, self.training))


class _OneLine(nn.Module):
    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, tokens: Tensor, speaker: Tensor, failed: Tensor) -> tuple[Tensor, Tensor]:
        acts, summaries = [], []
        for member in self.members:
            phrases = member.phrases(tokens, speaker)
            pooled = torch.cat([phrases.amax(0), phrases.mean(0)])[None]
            logits, summary = member.read_lines(pooled, speaker, failed)
            acts.append(logits.sigmoid() * POSSIBLE_ACTS[speaker])
            summaries.append(summary)
        return torch.cat(acts).mean(0), torch.cat(summaries)


class _OneConversation(nn.Module):
    def __init__(self, members: Sequence[Member], temperature: float) -> None:
        super().__init__()
        self.members, self.temperature = nn.ModuleList(members), temperature

    def forward(self, lines: Tensor) -> Tensor:
        logits = [m.conclude(*m.memory(lines[:, n : n + 1])) for n, m in enumerate(self.members)]
        return (torch.cat(logits) / self.temperature).softmax(1).mean(0)


def export(members: Sequence[Member], temperature: float, folder: Path) -> None:
    """Write the members as one ensemble."""
    line = {
        "tokens": torch.ones(9, ENCODER_WIDTH),
        "speaker": torch.tensor([0]),
        "failed": torch.ones(1),
    }
    conversation = {"lines": torch.ones(7, len(members), MEMORY_WIDTH)}
    for name, module, inputs in (
        ("line.onnx", _OneLine(members), line),
        ("conversation.onnx", _OneConversation(members, temperature), conversation),
    ):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            folder / name,
            input_names=list(inputs),
            dynamic_axes={next(iter(inputs)): {0: "length"}},
            dynamo=False,
        )
