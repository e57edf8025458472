"""An S3 client for the lab's buckets, always with an explicit endpoint and keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lab_spark.errors import LabError
from lab_spark.variables import variable

if TYPE_CHECKING:
    from minio import Minio


@contextmanager
def s3_client(key: str | None = None, secret: str | None = None) -> Iterator[Minio]:
    """Signed in with the given keys, or else as this process is."""
    import urllib3
    from minio import Minio

    endpoint = urlsplit(variable("AWS_ENDPOINT_URL"))
    retries = urllib3.Retry(total=3, backoff_factor=0.2, status_forcelist=[500, 502, 503, 504])
    try:
        with urllib3.PoolManager(timeout=60, maxsize=8, retries=retries) as pool:
            yield Minio(
                endpoint.netloc,
                access_key=key or variable("AWS_ACCESS_KEY_ID"),
                secret_key=secret or variable("AWS_SECRET_ACCESS_KEY"),
                region=variable("AWS_REGION"),
                secure=endpoint.scheme == "https",
                http_client=pool,
            )
    except urllib3.exceptions.MaxRetryError:
        raise LabError("The minio service does not answer.", "Start it with `lab up`.") from None
