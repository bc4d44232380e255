"""What keeps a computation on arrays apart from the state of the process that runs it."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np

from exactquiver.errors import LimitError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def guarded(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A function that doesn't depend on `numpy.seterr`, and that raises a `LimitError` if memory runs out.

    An overflow is not lost: it leaves an entry that isn't finite, which is an error when the entry is read.
    """
    quiet = np.errstate(all="ignore")(function)

    @wraps(function)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return quiet(*arguments, **options)
        except MemoryError:
            raise LimitError("the job needs more memory than there is. Use smaller widths or fewer samples.") from None

    return run
