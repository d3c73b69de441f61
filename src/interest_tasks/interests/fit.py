"""The stages that learn an interest model, and those that apply one. The click features fit models too."""

from interest_tasks.stages import Stage

_CLUSTER = Stage("interests.themes.cluster.cluster", sharded=True)
_ITEMS = Stage("interests.profiles.items.items")
_PROFILE = Stage("interests.profiles.profile.profile", sharded=True)

LEARN = (
    Stage("interests.terms.count_pairs.count_pairs", sharded=True),
    Stage("interests.terms.dpmi.dpmi"),
    _CLUSTER,
    Stage("interests.labels.labels.labels"),
    Stage("interests.profiles.train.train"),
    _ITEMS,
    _PROFILE,
)
APPLY = (_CLUSTER, _ITEMS, _PROFILE)
