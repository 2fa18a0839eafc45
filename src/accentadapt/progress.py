"""How a long job says how far it has come."""

from collections.abc import Callable

# It is called with the steps that are done, and the steps in all.
Progress = Callable[[int, int], object]
