"""Where the cluster's servers are. The addresses may hold passwords, so they stay in the environment."""

import os
import re
from importlib.util import find_spec

from workscope.errors import UserError

REDIS_VARIABLE, POSTGRES_VARIABLE = "WORKSCOPE_REDIS_URL", "WORKSCOPE_POSTGRES_URL"
STORAGE_VARIABLE = "_WORKSCOPE_DAGSTER_STORAGE"
"""The PostgreSQL address as Dagster needs it written. Set here, for this process and its children."""
TIMEOUT_SECONDS = 10


def cluster_broker() -> str | None:
    """The Redis address, or None when the environment asks for no cluster."""
    broker, database = (os.environ.get(name, "").strip() for name in (REDIS_VARIABLE, POSTGRES_VARIABLE))
    if not broker and not database:
        return None
    storage, known = re.subn(r"^postgres(ql)?(\+psycopg2)?://", "postgresql+psycopg2://", database)
    if not broker.startswith(("redis://", "rediss://")) or not known:
        raise UserError(
            f"A cluster needs both {REDIS_VARIABLE}=redis://HOST:6379/0 and "
            f"{POSTGRES_VARIABLE}=postgresql://USER:PASSWORD@HOST/DATABASE. Unset both to run on this machine alone."
        )
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise UserError(
            f"{REDIS_VARIABLE} asks for a cluster, whose libraries are not installed. Install Workscope with its "
            "`cluster` extra (in a checkout: pip install '.[cluster]'), or unset the variable."
        )
    os.environ[STORAGE_VARIABLE] = storage
    return broker


def check_servers() -> None:
    """Fail early and plainly. The libraries' own messages are left out: they can quote a mistyped password."""
    broker = cluster_broker()
    if broker is None:
        return
    import sqlalchemy
    from kombu.connection import Connection

    advice = "Check that the server is running, and the address and password (percent-encoded) in that variable."
    try:
        options = {"socket_connect_timeout": TIMEOUT_SECONDS, "socket_timeout": TIMEOUT_SECONDS, "max_retries": 0}
        with Connection(broker, transport_options=options) as connection:  # type: ignore[no-untyped-call]
            connection.connect()
    except Exception:
        raise UserError(f"Cannot connect to Redis at {REDIS_VARIABLE}. {advice}") from None
    try:
        engine = sqlalchemy.create_engine(
            os.environ[STORAGE_VARIABLE],
            poolclass=sqlalchemy.NullPool,
            connect_args={"connect_timeout": TIMEOUT_SECONDS},
        )
        engine.connect().close()
    except (sqlalchemy.exc.SQLAlchemyError, ValueError):
        raise UserError(f"Cannot connect to PostgreSQL at {POSTGRES_VARIABLE}. {advice}") from None
