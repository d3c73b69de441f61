"""The one exception that users are meant to read."""


class UserError(Exception):
    """Says what was wrong, where, and what to do next. It is shown without a traceback, and never retried.

    Messages reach Airflow's logs, so they hold no query and no user id.
    """
