"""The DAG bundle, which finds the DAGs wherever the package is installed."""

from typing import Any

from airflow.dag_processing.bundles.local import LocalDagBundle

from interest_tasks.resources import ROOT


class Bundle(LocalDagBundle):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(path=str(ROOT / "dags"), **kwargs)
