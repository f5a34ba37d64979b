"""What an adapter knows of the user's options, and how it tells the user what it did."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from uaef.adapters.problem import shortened
from uaef.adapters.speakers import AGENTS, BOTS, CUSTOMERS, EMAIL_ADDRESS, USUAL_ROLES, usual_name
from uaef.errors import UsageError
from uaef.models import MessageRole
from uaef.privacy import Masker

ROLE_NAMES = ", ".join(MessageRole)
_MOST_KEPT = 40
_MOST_SHOWN = 8


class ReadContext:
    def __init__(self, roles: Mapping[str, str] | None = None) -> None:
        self.speakers: dict[str, str] = {}
        """The mapping that was used, where a speaker's name is not simply its role."""
        self._notes: Counter[str] = Counter()
        self._chosen: dict[str, MessageRole] = {}
        self._resolved: dict[tuple[str, ...], dict[str, MessageRole]] = {}
        self.not_speakers: set[str] = set()
        """Labels in a transcript, in lower case, that the user says are part of a message."""
        self.people_as_assistant = False
        """`--role human_agent=assistant`, which core applies to what any adapter returns."""
        for name, role in (roles or {}).items():
            if (usual_name(name), usual_name(role)) == ("human agent", "assistant"):
                self.people_as_assistant = True
            elif usual_name(role) == "text":
                self.not_speakers.add(name.strip().lower())
            elif usual_name(role) in USUAL_ROLES:
                self._chosen[name.strip().lower()] = USUAL_ROLES[usual_name(role)]
            else:
                raise UsageError(f"--role {name}={role}: the role must be one of {ROLE_NAMES}.")

    def note(self, text: str) -> None:
        """Tell the user of something that was left out or assumed. Repeats are counted."""
        full = text not in self._notes and len(self._notes) >= _MOST_KEPT
        self._notes["Further notes are not shown." if full else text] += 1

    def clear(self) -> None:
        self.speakers = {}
        self._resolved.clear()
        self._notes.clear()

    @property
    def notes(self) -> list[str]:
        return [
            Masker().text(text if count == 1 else f"{text.removesuffix('.')} ({count:,} times).")
            for text, count in self._notes.items()
        ]

    def roles(
        self, speakers: Iterable[str], known: Mapping[str, MessageRole] | None = None
    ) -> dict[str, MessageRole]:
        """The role of each speaker of one conversation, recorded for the summary.

        `--role` decides first, then `known` (the format's own names, in any letter case), then the
        usual names. A speaker that none of them covers raises an error with the option to add.
        """
        names = tuple(dict.fromkeys(speakers))
        if known or len(self._resolved) >= _MOST_KEPT:
            return self._resolve(names, known or {})
        if names not in self._resolved:
            self._resolved[names] = self._resolve(names, {})
        return dict(self._resolved[names])

    def _resolve(
        self, names: tuple[str, ...], known: Mapping[str, MessageRole]
    ) -> dict[str, MessageRole]:
        own = {name.lower(): role for name, role in known.items()}
        given = {name: self._chosen_for(name) or own.get(name.lower()) for name in names}
        usual = {usual_name(name) for name, role in given.items() if role is None}
        has_bot = MessageRole.ASSISTANT in given.values() or not usual.isdisjoint(BOTS)
        has_customer = MessageRole.USER in given.values() or not usual.isdisjoint(CUSTOMERS)
        roles = {}
        for name, role in given.items():
            shown = name
            if role is None:
                role, shown = _usual_role(name, has_bot, has_customer)
            if role is not None:
                roles[name] = role
                self._record(shown, role)
        if len(roles) < len(names):
            raise ValueError(_unknown_speakers([name for name in names if name not in roles]))
        return roles

    def knows(self, speaker: str) -> bool:
        """Whether `--role` or the usual names cover this speaker."""
        return usual_name(speaker) in USUAL_ROLES or self._chosen_for(speaker) is not None

    def _chosen_for(self, speaker: str) -> MessageRole | None:
        if not self._chosen:
            return None
        name = speaker.strip().lower()
        if usual_name(speaker) in USUAL_ROLES:  # `*=human_agent` is meant for the others
            return self._chosen.get(name) or self._chosen.get(usual_name(speaker))
        fitting = (role for pattern, role in self._chosen.items() if fnmatchcase(name, pattern))
        return self._chosen.get(name) or next(fitting, None)

    def _record(self, speaker: str, role: MessageRole) -> None:
        if speaker.lower() == role or len(self.speakers) >= _MOST_KEPT:
            return
        if self.speakers.get(speaker) != role:
            shown = shortened(speaker, 60)
            held = self.speakers.setdefault(shown, role.value)
            if role not in held.split(" or "):
                self.speakers[shown] = f"{held} or {role}"


def _usual_role(name: str, has_bot: bool, has_customer: bool) -> tuple[MessageRole | None, str]:
    """The role, and how the summary names the speaker."""
    usual = usual_name(name)
    if usual in AGENTS and has_bot:
        return MessageRole.HUMAN_AGENT, f"{name} (beside a bot)"
    if usual == "human" and has_customer:
        return None, name  # the customer again, or a person who took over
    if has_customer and "@" in name and EMAIL_ADDRESS.fullmatch(name):
        return MessageRole.HUMAN_AGENT, "e-mail addresses"
    return USUAL_ROLES.get(usual), name


def _unknown_speakers(names: list[str]) -> str:
    if not all(map(str.strip, names)):
        return "a message has an empty role"
    shown = [shortened(name, 60) for name in names[:_MOST_SHOWN]]
    options = " ".join(f"--role {shlex.quote(f'{name}=ROLE')}" for name in shown)
    return (
        f"unknown speaker{'s' * (len(names) > 1)} {', '.join(map(repr, shown))}. "
        f"Add {options}, where ROLE is one of {ROLE_NAMES}"
    )
