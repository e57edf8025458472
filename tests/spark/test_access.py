"""Who gets into Spark, and what a session's own login lets it do."""

import socket

import psutil
import pytest
from pyhive.exc import OperationalError

from elt_lab.environment import lab_variables
from elt_lab.runtimes import supervisor
from lab_spark import LabError
from lab_spark.thrift import thrift_connection
from tests.spark.helpers import rows

STOPPED = "The spark service is not running.\nStart it with `lab up`."


def test_a_wrong_secret_is_refused_on_both_ports(lab, signed_in, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_SPARK_PASSWORD", "wrong")
    with pytest.raises(LabError, match="Error validating the login"):
        thrift_connection()
    script = "DBT_ENV_SECRET_SPARK_PASSWORD=wrong python -c 'from lab_spark import lab_spark; lab_spark()'"
    output = lab.bash(script, check=False).stdout
    assert "LabError: Spark refused the connection" in output
    assert "Invalid authentication token" in output


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"spark.sql.catalog.student_lake.jdbc.password": "wrong"}, "Failed to connect"),
        ({"spark.sql.catalog.student_lake.s3.secret-access-key": "wrong"}, "signature"),
    ],
)
def test_a_session_cannot_borrow_the_login_of_an_earlier_one(signed_in, settings, complaint):
    assert rows("select count(order_id) > 0 from bronze.orders") == [(True,)]
    with pytest.raises(OperationalError, match=complaint), thrift_connection(settings) as connection:
        # A write, since Iceberg tries a refused read again for a minute and a half.
        connection.cursor().execute("create table default.borrowed (n int)")


def test_your_login_reads_production_and_cannot_write_it(lab, signed_in):
    identity = lab.inside.identity
    production = lab_variables(lab.inside, identity.production) | {"LAB_ENVIRONMENT": "prod"}
    table, folder = "prod_lake.default.guarded", f"s3a://{identity.prod.bucket}/guarded"
    write_file = f"insert overwrite directory '{folder}' using csv select 1"

    def as_production(*statements):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in production.items():
                patch.setenv(name, value)
            for statement in statements:
                rows(statement)

    as_production(f"create or replace table {table} as select 1 as n")
    try:
        for statement in (f"insert into {table} values (2)", f"drop table {table}", write_file):
            with pytest.raises(OperationalError, match=r"Access ?Denied|permission denied|Failed to execute"):
                rows(statement)
        assert rows(f"select n from {table}") == [(1,)]
    finally:
        as_production(f"drop table {table} purge")


@pytest.mark.native
def test_no_login_shows_in_sparks_process_or_log_and_it_listens_only_on_loopback(lab, signed_in):
    with pytest.raises(OperationalError):
        rows("select * from no.such_table")  # something for the log
    identity = lab.inside.identity
    logins = (identity.notebook, identity.jobs, identity.production)
    jvm = psutil.Process(supervisor.process_table(lab.inside)["spark"]["pid"])
    public = str(jvm.cmdline()) + (lab.inside.logs / "spark.log").read_text() + str(rows("set"))

    assert identity.secret("spark") not in public
    assert not [s for each in logins for s in (each.password, each.s3_key, each.s3_secret) if s in public]
    assert not {identity.production.password, identity.production.s3_secret} & set(jvm.environ().values())
    listening = {each.laddr.ip for each in jvm.net_connections() if each.status == psutil.CONN_LISTEN}
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}


@pytest.mark.native
def test_without_spark_dbt_and_lab_spark_say_how_to_start_it(lab):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for call in ("lab_spark()", "lab_dbt('build')"):
            script = (
                f'SPARK_THRIFT_PORT={closed.getsockname()[1]} python -c "from lab_spark import *; {call}"'
            )
            assert STOPPED in lab.bash(script, check=False).stdout
