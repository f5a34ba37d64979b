"""Gives topics to the conversations of a run that have none."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import chain

import numpy as np

from uaef.errors import describe
from uaef.runs import ConversationRecord, Run, RunFindings
from uaef_contact_center.judge.model import load
from uaef_contact_center.judge.sequence import Floats
from uaef_contact_center.judge.threads import in_threads
from uaef_contact_center.topics.catalogue import LABEL, OTHER, TABLE, WIDTH, Topic, stored_topics
from uaef_contact_center.topics.clustering import NOWHERE, nearest, new_centres
from uaef_contact_center.topics.naming import free_names, judged_names
from uaef_contact_center.topics.requests import phrase_vectors, read_requests, unit

_SEARCH = "topic_search"
_READ_TOGETHER = 16
_MOST_SEARCHED = 4000
_MOST_READ_AGAIN, _OTHERS_READ_AGAIN = 1000, 30
_GROWTH = 1.5
_LARGE_RUN = 256
_MOST_NAMED_FROM = 200
_EXAMPLES = 3
_SCALE = 1000  # of a centre's whole numbers


class _Requests:
    """Of some conversations, in an order that does not depend on the input's."""

    def __init__(self, run: Run, records: Sequence[ConversationRecord]) -> None:
        self.positions, self.messages, self.texts = list[int](), list[int](), list[str]()
        vectors = np.empty((len(records), WIDTH), np.float16)
        records = sorted(records, key=_shuffled)
        load()  # or each thread would load a model of its own
        traces = (
            [run.trace(record.position) for record in records[start : start + _READ_TOGETHER]]
            for start in range(0, len(records), _READ_TOGETHER)
        )
        requests = chain.from_iterable(in_threads(read_requests, traces))
        for record, request in zip(records, requests, strict=True):
            if request:
                vectors[len(self.texts)] = request.vector
                self.positions.append(record.position)
                self.messages.append(request.message)
                self.texts.append(request.text)
        self._vectors = vectors[: len(self.texts)]

    def vectors(self, which: slice | np.ndarray) -> Floats:
        return self._vectors[which].astype(np.float32)

    def groups(self, centres: Floats) -> np.ndarray:
        starts = range(0, len(self.texts) + 1, _MOST_SEARCHED)
        parts = (self.vectors(slice(start, start + _MOST_SEARCHED)) for start in starts)
        return np.concatenate([nearest(part, centres) for part in parts])


def find_topics(
    run: Run,
    saved: list[Topic] | None = None,
    generate: Callable[..., str] | None = None,
    *,
    afresh: bool = False,
) -> RunFindings:
    """It starts afresh from `saved` topics, unless the run already rests on those."""
    records, topics = list(run.conversations()), stored_topics(run)
    search = next(iter(run.table(_SEARCH)), {})
    file = None if saved is None else sha256(repr(saved).encode()).hexdigest()[:12]
    if afresh or not search or file not in (None, search["file"]):
        topics, search = [t.model_copy() for t in saved or ()], {"file": file, "size": 0}
        old, fresh = [], records
    else:
        old = [record for record in records if LABEL in record.labels]
        fresh = [record for record in records if LABEL not in record.labels]
    if has_grown := len(records) >= _GROWTH * search["size"]:
        search["size"] = len(records)
    again = _read_again(old, len(fresh), has_grown)
    requests = _Requests(run, fresh + again)
    kept = {record.position: record.labels[LABEL] for record in again}
    known = np.reshape([*map(_centre, topics)], (-1, WIDTH)).astype(np.float32)
    centres = _searched(requests, known, len(records))
    groups = requests.groups(centres)

    # An old conversation keeps its topic. One in "Other" may get one now.
    for place, position in enumerate(requests.positions):
        if position in kept and kept[position] != OTHER:
            groups[place] = NOWHERE
    members = [_typical_first(requests, groups == g, centre) for g, centre in enumerate(centres)]
    founded = [g for g in range(len(known), len(centres)) if len(members[g])]
    founded.sort(key=lambda g: -len(members[g]))
    texts = [[requests.texts[place] for place in _thinned(members[g])] for g in founded]
    names, notes = _names(texts, centres[founded], topics, generate)
    is_new = bool(old or search["file"])
    for topic in topics:
        topic.new &= bool(search["file"])
    topics += [
        Topic(name=name, centre=_whole(centres[g]), new=is_new)
        for name, g in zip(names, founded, strict=True)
    ]

    labels = dict.fromkeys((record.position for record in fresh), OTHER)
    for topic, group in zip(topics, chain(range(len(known)), founded), strict=True):
        labels |= {requests.positions[place]: topic.name for place in members[group]}
        _take_in(topic, requests, members[group])
    return RunFindings(
        labels={position: {LABEL: name} for position, name in labels.items()},
        tables={TABLE: [topic.model_dump() for topic in topics], _SEARCH: [search]},
        notes=notes,
    )


def _shuffled(record: ConversationRecord) -> tuple[str, str]:
    return record.content or sha256(record.id.encode()).hexdigest(), record.id


def _read_again(
    old: list[ConversationRecord], fresh: int, has_grown: bool
) -> list[ConversationRecord]:
    """Small additions show no new topic by themselves. In all, this reads about as many again."""
    if has_grown:
        return sorted(old, key=_shuffled)[:_MOST_READ_AGAIN]
    others = [record for record in old if record.labels[LABEL] == OTHER]
    others.sort(key=lambda record: (-record.batch, _shuffled(record)))
    return others[: min(max(fresh // 2, _OTHERS_READ_AGAIN), _MOST_READ_AGAIN)]


def _searched(requests: _Requests, known: Floats, size: int) -> Floats:
    """The known centres, and new ones: from a sample, and then from what the sample left over."""
    sample = requests.vectors(slice(_MOST_SEARCHED))
    # In a small addition to a large run, any two requests would be a topic.
    least = max(round(max(len(sample), min(size, _LARGE_RUN)) ** 0.5 / 4), 2)
    centres = np.vstack([known, new_centres(sample, known, least)])
    if len(requests.texts) > len(sample):
        left = np.flatnonzero(requests.groups(centres) == NOWHERE)[:_MOST_SEARCHED]
        centres = np.vstack([centres, new_centres(requests.vectors(left), centres, least)])
    return centres


def _typical_first(requests: _Requests, belongs: np.ndarray, centre: Floats) -> np.ndarray:
    places = np.flatnonzero(belongs)
    return places[np.argsort(-(requests.vectors(places) @ centre), kind="stable")]


def _thinned(members: np.ndarray) -> np.ndarray:
    return members[:: len(members) // _MOST_NAMED_FROM + 1]


def _names(
    texts: list[list[str]], centres: Floats, known: list[Topic], generate: Callable[..., str] | None
) -> tuple[list[str], list[str]]:
    """The names, and a note on the request that was made for them, if any."""
    taken = [OTHER, *(topic.name for topic in known)]
    names = free_names(texts, centres, taken)
    if not (generate and texts):
        return names, []
    try:
        note = "The judge was also asked, once, to name the topics."
        return judged_names(generate, texts, names, taken), [note]
    except Exception as error:
        return names, [
            f"The judge did not name the topics, so they have free names: {describe(error)}"
        ]


def _take_in(topic: Topic, requests: _Requests, members: np.ndarray) -> None:
    if len(members) and not topic.saved:
        topic.centre = _whole(unit(topic.size * _centre(topic) + requests.vectors(members).sum(0)))
    if len(members) > topic.size or len(topic.examples) < _EXAMPLES:
        distinct = {requests.texts[place].casefold(): place for place in _thinned(members)}
        typical = sorted(distinct.values(), key=lambda place: len(requests.texts[place]) < 15)
        examples = [(requests.positions[place], requests.messages[place]) for place in typical]
        topic.examples = [*examples, *topic.examples][:_EXAMPLES]
    topic.size += len(members)


def _centre(topic: Topic) -> Floats:
    parts = [unit(np.array(topic.centre, np.float32))] if topic.centre else []
    if topic.phrases:
        parts.append(unit(phrase_vectors(topic.phrases).sum(0)))
    return unit(np.sum(parts, 0))


def _whole(centre: Floats) -> list[int]:
    return [round(_SCALE * float(value)) for value in centre]
