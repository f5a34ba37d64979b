"""The encoder as it is trained: the frozen base, low-rank updates to it, and a layer for acts."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import torch
from base import BASE
from packing import batches, pack
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from uaef_contact_center.judge.lines import ACTS, CUES, Line, Speaker
from uaef_contact_center.judge.pieces import windows

WIDTH = 384
HEADS = 12
FEATURES = 192
RANK = 48
FIRST_TUNED_LAYER = 4
KEPT_LAYERS = 9
MATRICES = ("qkv", "mix", "up", "down")


class Encoded(NamedTuple):
    acts: Tensor
    """Logits, from the line alone."""
    topics: Tensor
    """Unit vectors, kept close to the pretrained encoder's."""


@cache
def stored() -> dict[str, Tensor]:
    return load_file(BASE)


@cache
def frozen() -> dict[str, Tensor]:
    return {
        name: (tensor * stored().get(f"{name}.scale", 1)).bfloat16()
        for name, tensor in stored().items()
    }


class Update(nn.Module):
    def __init__(self, outputs: int, inputs: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(inputs, RANK) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(RANK, outputs))

    def forward(self, given: Tensor, result: Tensor) -> Tensor:
        low = given @ self.down.bfloat16()
        return result.addmm_(low, self.up.bfloat16())


class Encoder(nn.Module):
    """Untrained and with all its layers, it gives the pretrained encoder's topics."""

    def __init__(self, layers: int = KEPT_LAYERS) -> None:
        super().__init__()
        self.layers = range(layers)
        self.updates = nn.ModuleDict(
            {
                f"{name}{layer}": Update(*frozen()[f"{layer}.{name}"].shape)
                for layer in self.layers[FIRST_TUNED_LAYER:]
                for name in MATRICES
            }
        )
        self.speakers = nn.Parameter(torch.zeros(len(Speaker), WIDTH))
        self.features = nn.Linear(WIDTH, FEATURES)
        self.acts = nn.Linear(FEATURES, len(ACTS + CUES))
        nn.init.constant_(self.acts.bias, -3)
        self.topic = nn.Parameter(torch.eye(WIDTH))

    def forward(self, lines: Sequence[Line]) -> Encoded:
        packed = pack({number: _windows(line.text) for number, line in enumerate(lines)})
        ids, positions, owners, line_of = map(torch.from_numpy, packed.values())
        line_of = line_of.flatten() % (len(lines) + 1)  # padding gets a line of its own
        mask = torch.where(owners[:, None, :, None] == owners[:, None, None, :], 0, -1e4).bfloat16()
        speakers = torch.tensor([line.speaker for line in lines] + [0])[line_of]
        base = frozen()
        states = self._norm(
            "norm", (base["words"][ids] + base["positions"][positions]).flatten(0, 1)
        )
        for layer in self.layers:
            if layer == FIRST_TUNED_LAYER:
                states = states + functional.embedding(speakers, self.speakers).bfloat16()
            states = self._layer(layer, states, mask)
        states = states.float()
        highest = torch.zeros(len(lines) + 1, FEATURES).scatter_reduce(
            0, line_of[:, None].expand(-1, FEATURES), self.features(states), "amax"
        )[:-1]
        total = torch.zeros(len(lines) + 1, WIDTH).index_add(0, line_of, states)[:-1]
        acts = self.acts(functional.dropout(highest, 0.1, self.training))
        return Encoded(acts, functional.normalize(total @ self.topic))

    @torch.no_grad()
    def encode(self, lines: Sequence[Line]) -> Encoded:
        self.eval()
        parts = [self([lines[n] for n in batch]) for batch in in_batches(lines)]
        return Encoded(*(torch.cat(part) for part in zip(*parts, strict=True)))

    def linear(self, layer: int, name: str, given: Tensor) -> Tensor:
        weight, bias = frozen()[f"{layer}.{name}"], frozen()[f"{layer}.{name}.bias"]
        result = functional.linear(given, weight, bias)
        if layer < FIRST_TUNED_LAYER:
            return result
        return self.updates[f"{name}{layer}"](given, result)

    def _layer(self, layer: int, states: Tensor, mask: Tensor) -> Tensor:
        linear = partial(self.linear, layer)
        heads = linear("qkv", states).view(len(mask), -1, 3, HEADS, WIDTH // HEADS)
        query, key, value = heads.permute(2, 0, 3, 1, 4).contiguous()
        # Spelt out, because the fused kernel is several times slower on short rows.
        scores = (query @ key.mT).mul_((WIDTH // HEADS) ** -0.5).add_(mask)
        seen = (scores.softmax(-1) @ value).transpose(1, 2).reshape(-1, WIDTH)
        states = self._norm(f"{layer}.mix_norm", states + linear("mix", seen))
        thought = linear("down", functional.gelu(linear("up", states)))
        return self._norm(f"{layer}.down_norm", states + thought)

    @staticmethod
    def _norm(name: str, states: Tensor) -> Tensor:
        weight, bias = frozen()[f"{name}.weight"], frozen()[f"{name}.bias"]
        return functional.layer_norm(states, [WIDTH], weight, bias, 1e-12)


_windows = cache(windows)


def in_batches(lines: Sequence[Line]) -> list[list[int]]:
    return list(map(list, batches(_windows(line.text) for line in lines)))
