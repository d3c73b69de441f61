"""Many loggers write 0 for a visitor who is not signed in. In a log of numbered users, 0 is one of them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_ZEROS = pa.array(["0" * length for length in range(1, 65)])
_FEWEST_ROWS = 20
_TIMES_A_BUSY_USER = 5
_MOST_ROWS_ALONE = 1_000


def rows_of_a_crowd(user_ids: pa.ChunkedArray, crowds: set[str]) -> pa.ChunkedArray:
    """Whether each id is a zero with far more rows than busy users have. `crowds` keeps those found so far."""
    is_zero = pc.is_in(user_ids, _ZEROS)
    zeros = user_ids.filter(is_zero).value_counts().to_pylist()
    if suspects := [one for one in zeros if one["counts"] >= _FEWEST_ROWS and one["values"] not in crowds]:
        others = user_ids.filter(pc.invert(is_zero)).drop_null().value_counts().field("counts").to_numpy()
        most = _TIMES_A_BUSY_USER * np.quantile(others, 0.99) if len(others) else _MOST_ROWS_ALONE
        crowds.update(one["values"] for one in suspects if one["counts"] > most)
    return pc.is_in(user_ids, pa.array(crowds, pa.string())) if zeros else is_zero
