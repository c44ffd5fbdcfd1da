"""The kinds of value that the built-ins' parameters take. Specs are checked against these."""

from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Le(1)]
Count = Annotated[int, Ge(1), Le(100_000)]
Boundary = Literal["clip", "mirror", "wrap"]
