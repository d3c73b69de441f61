"""Everything that knows Airflow, apart from the DAG files and the page."""
