"""A constructor for each standard operator, with the inputs and attributes of its newest version."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..passes.framework.patterns.operators import *  # noqa: F403
else:
    from ..passes.framework.patterns.operators import __dir__, __getattr__  # noqa: F401
