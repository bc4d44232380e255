"""Values that can't be changed, and the dictionaries and lists that they hand out.

These are subclasses of `dict` and `list`, so they print, compare and go into JSON as those do. A copy can be changed.
"""

from copy import deepcopy
from typing import Any, NoReturn


class _Frozen:
    __slots__ = ()
    copy: Any

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("this is part of a value, which can't be changed. Change a copy.deepcopy of it.")

    __setitem__ = __delitem__ = pop = clear = _refuse

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return deepcopy(self.copy(), memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.copy(),)


class FrozenDict(_Frozen, dict[Any, Any]):
    __slots__ = ()
    __ior__ = popitem = setdefault = update = _Frozen._refuse


class FrozenList(_Frozen, list[Any]):
    __slots__ = ()
    __iadd__ = __imul__ = append = extend = insert = remove = reverse = sort = _Frozen._refuse


class Immutable:
    """Public attributes are set once, in the constructor, and a dictionary among them is frozen."""

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            if name in self.__dict__:
                raise AttributeError(f"a {type(self).__name__} can't be changed. Make a new one.")
            value = FrozenDict(value) if type(value) is dict else value
        super().__setattr__(name, value)


def frozen(value: Any) -> Any:
    """A copy in which no dictionary or list, at any depth, can be changed."""
    if type(value) is dict:
        return FrozenDict({key: frozen(item) for key, item in value.items()})
    if type(value) is list:
        return FrozenList(map(frozen, value))
    return tuple(map(frozen, value)) if type(value) is tuple else value
