"""A property that is worked out once."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """In Python 3.11 the standard one holds a lock for the whole class, so that threads wait for each other."""

        def __init__(self, function: Callable[[Any], Any]) -> None:
            self.function, self.name, self.__doc__ = function, function.__name__, function.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self.owner = owner

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = self.function(instance)
            if owner is self.owner or getattr(owner, self.name) is self:  # and not one that an override has called
                instance.__dict__[self.name] = value
            return value
