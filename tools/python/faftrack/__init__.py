"""A fast single-object tracker. Start with `Tracker`."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Model", "Result", "State", "Status", "Tracker", "__version__", "devices"]

if TYPE_CHECKING:
    from faftrack._native import Model, Result, State, Status, Tracker, __version__, devices
else:
    # Now, as a child that is forked during another thread's import would wait for it forever. But
    # the converter and training also run in a checkout that has not been built.
    with suppress(ImportError):
        import_module("faftrack._native")

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'faftrack' has no attribute '{name}'")
        return getattr(import_module("faftrack._native"), name)

    def __dir__() -> list[str]:
        return __all__
