"""One row for every sentence that could be said about a single feature, with its measures."""

from collections.abc import Hashable, Iterator, Mapping

import numpy as np
import pandas as pd

from ..fuzzy import CONTRIBUTIONS, FuzzySet, LinguisticVariable
from .chance import against_chance, share
from .measures import measure
from .records import Records

Variables = Mapping[Hashable, LinguisticVariable]
KEY = ["output", "subject", "contribution", "level"]
_BATCH_SUMS = 600_000  # Clusters × outputs × terms in one pass; about 60 MB.


def _batches(variables: Variables, sums_per_term: int) -> Iterator[Variables]:
    batch: dict[Hashable, LinguisticVariable] = {}
    for name, variable in variables.items():
        if batch and sum(map(len, batch.values())) * sums_per_term > _BATCH_SUMS:
            yield batch
            batch = {}
        batch[name] = variable
    yield batch


def _labels(values: list[Hashable], positions: np.ndarray) -> pd.Index:
    return pd.Index(values, tupleize_cols=False).take(positions)


def _rows(records: Records, variables: Variables, bands: Variables, t_norm: str, tested: bool) -> pd.DataFrame:
    sums = measure(records, variables, bands, t_norm, tested=tested)
    owner = np.repeat(np.arange(len(variables)), [len(variable) for variable in variables.values()])
    # From here on every array is (clusters, outputs, terms, contributions).
    joint, support, p = np.moveaxis(sums.terms.swapaxes(0, 1), 3, 0)
    *r, pull = np.moveaxis(sums.qualifiers.swapaxes(0, 1)[:, :, owner], 4, 0)
    n, count, qualifying = sums.n.sum(), joint.sum(axis=0), r[0].sum(axis=0)
    proportion = np.minimum(share(count, qualifying), 1)
    columns = {
        "proportion": proportion,
        "base_rate": p[..., :1].sum(axis=0) / n,
        "dos": support.sum(axis=0) / n,
        "dof": qualifying / n,
        "count": count,
        "n": n,
        "clusters": len(sums.n) * (records.clusters is not None),
        "named": np.array([[not isinstance(t, FuzzySet)] for v in variables.values() for t in v.values()]),
    }
    if tested:
        columns |= against_chance(sums.n, joint, r, np.split(p, 3, axis=-1), clustered=records.clusters is not None)
        columns["weight"] = proportion * pull.sum(axis=0) / n

    output, term, contribution = np.indices(count.shape).reshape(3, -1)
    order = np.lexsort((term, contribution, owner[term], output))
    output, term, contribution = output[order], term[order], contribution[order]
    keys = {
        "output": _labels(list(bands), output),
        "subject": _labels(list(variables), owner[term]),
        "contribution": _labels(list(CONTRIBUTIONS), contribution),
        "level": _labels([name for variable in variables.values() for name in variable], term),
    }
    values = {name: np.broadcast_to(column, count.shape).ravel()[order] for name, column in columns.items()}
    return pd.DataFrame(keys | values, index=output)


def candidate_rows(
    records: Records, variables: Variables, bands: Variables, t_norm: str, *, tested: bool
) -> pd.DataFrame:
    """Rows run by output, feature, contribution and level."""
    batches = _batches(variables, records.n_clusters() * len(bands))
    table = pd.concat([_rows(records, batch, bands, t_norm, tested) for batch in batches])
    return table.sort_index(kind="stable").reset_index(drop=True)
