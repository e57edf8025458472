"""Spark on a standalone cluster. The `spark` service stays the driver, and its tasks move to the workers."""

import os
import tempfile
from pathlib import Path
from typing import NoReturn

from elt_lab.files import write_private
from elt_lab.install.jvm import JAVA_PERMISSIONS, ensure_class_path, ensure_java, newer_hadoop, spark_home
from elt_lab.lab import Lab

MASTER_PORT = 7077
OWN_MASTER = f"spark://spark-master:{MASTER_PORT}"


def master_url(lab: Lab) -> str | None:
    """The Compose runtime starts a master of the lab's own when it is asked for workers."""
    return lab.settings.spark_master or (OWN_MASTER if lab.settings.spark_workers else None)


def _secret(lab: Lab) -> str:
    given = lab.settings.spark_master_secret
    return given.get_secret_value() if given else lab.identity.secret("spark/cluster")


def driver_options(lab: Lab) -> list[str]:
    """The JVM options that put the driver on the cluster. They are in a file, since some are secrets."""
    if not (master := master_url(lab)):
        return []
    entries = ensure_class_path(ensure_java()).split(os.pathsep)
    libraries = [Path(entry).parent for entry in entries if entry.endswith("*")]
    jars = [jar for folder in libraries if folder.parent != spark_home() for jar in folder.glob("*.jar")]
    properties = {
        "spark.master": master,
        "spark.authenticate.secret": _secret(lab),
        "spark.driver.host": lab.host("spark"),
        "spark.driver.bindAddress": lab.settings.bind_host,
        # Sent to the workers, so that they need nothing but Spark.
        "spark.jars": ",".join(jar.as_uri() for jar in jars),
        # For raw files. Iceberg hands the workers its catalog's keys by itself.
        "spark.executorEnv.AWS_ACCESS_KEY_ID": lab.identity.jobs.s3_key,
        "spark.executorEnv.AWS_SECRET_ACCESS_KEY": lab.identity.jobs.s3_secret,
        "spark.executor.extraClassPath": newer_hadoop(),  # a cluster that is not the lab's has no such files
        "spark.executor.memory": f"{lab.settings.spark_memory_mb}m",
        "spark.executor.extraJavaOptions": "-Duser.timezone=UTC -XX:+UseSerialGC",
        "spark.python.unix.domain.socket.enabled": "false",  # its folder is on this machine only
        "spark.sql.shuffle.partitions": "32",
        "spark.sql.adaptive.enabled": "true",
    }
    options = [
        f"-D{name}={value}".replace("\\", "\\\\").replace('"', '\\"') for name, value in properties.items()
    ]
    write_private(lab.run / "spark-cluster.options", "".join(f'"{option}"\n' for option in options))
    return [f"@{lab.run / 'spark-cluster.options'}"]


def become_daemon(lab: Lab, role: str) -> NoReturn:
    """Run the lab's own `master`, or one `worker`."""
    scratch = Path(tempfile.mkdtemp(prefix="spark-"))
    properties = {
        "spark.authenticate": "true",
        "spark.authenticate.secret": _secret(lab),
        "spark.master.rest.enabled": "false",  # it would take jobs without the secret
        "spark.ui.killEnabled": "false",
        "spark.worker.cleanup.enabled": "true",
        "spark.executor.logs.rolling.strategy": "size",
        "spark.executor.logs.rolling.maxSize": str(20 * 2**20),
        "spark.executor.logs.rolling.maxRetainedFiles": "2",
    }
    write_private(
        scratch / "spark-defaults.conf", "".join(f"{name} {value}\n" for name, value in properties.items())
    )
    memory_mb = lab.settings.spark_memory_mb
    arguments = {
        "master": ["org.apache.spark.deploy.master.Master", "-h", "spark-master", "-p", str(MASTER_PORT)],
        "worker": [
            *("org.apache.spark.deploy.worker.Worker", "--work-dir", str(scratch / "work")),
            *("--memory", f"{memory_mb}m", "--cores", str(min(os.cpu_count() or 1, memory_mb // 512))),
            OWN_MASTER,
        ],
    }
    variables = {
        "SPARK_HOME": str(spark_home()),
        "SPARK_CONF_DIR": str(scratch),
        "SPARK_DAEMON_CLASSPATH": newer_hadoop(),
        "JDK_JAVA_OPTIONS": " ".join(JAVA_PERMISSIONS),  # a worker's executors inherit it
        "SPARK_DAEMON_MEMORY": "256m",
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "AWS_EC2_METADATA_DISABLED": "true",
        "MALLOC_ARENA_MAX": "2",
    }
    launcher = str(spark_home() / "bin" / "spark-class")
    os.execvpe("bash", ["bash", launcher, *arguments[role]], os.environ | variables)
