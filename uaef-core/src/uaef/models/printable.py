"""The base of models that hold users' text and get printed."""

from pydantic import BaseModel

from uaef.inert import inert


class Printable(BaseModel):
    def __repr_str__(self, join_str: str) -> str:  # pydantic makes `str` and `repr` of it
        return inert(super().__repr_str__(join_str))  # type: ignore[misc]
