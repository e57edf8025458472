"""Your tables by layer, a preview of each, and the files in your bucket."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from minio import S3Error

from elt_lab.home.pages import CurrentLab, not_found, page
from elt_lab.observability.tables import Table, list_tables, warehouse
from lab_spark import LabError
from lab_spark.bucket import s3_client
from lab_spark.dbt_run import ENGINES

LAYERS = {
    "bronze": "As it arrived",
    "silver": "Renamed and typed",
    "snapshots": "How rows changed",
    "gold": "Ready for analysis",
}
PREVIEW_ROWS = 25
LONGEST_VALUE = 200
FILES_PER_PAGE = 200
router = APIRouter()


def select(table: Table, query: str) -> Sequence[Sequence[Any]]:
    if table.engine == "spark":
        from elt_lab.queries import query_spark

        return query_spark(query)[1]
    # Plain tuples, since named ones refuse two columns that are both called `sum`.
    with warehouse(table.environment) as named, named.connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


@router.get("/tables")
def tables(request: Request) -> Response:
    layers: dict[str, list[Table]] = {name: [] for name in LAYERS}
    for engine in sorted(ENGINES):
        for table in list_tables(engine, count=True):
            layers.setdefault(table.schema, []).append(table)
    return page(request, "tables", layers=layers, meanings=LAYERS)


@router.get("/table")
def preview(engine: str, schema: str, name: str, request: Request) -> Response:
    # Only a name that the catalog itself gave goes into the query.
    for table in list_tables(engine):
        if (table.engine, table.schema, table.name) == (engine, schema, name):
            text = "string" if engine == "spark" else "text"
            values = ", ".join(
                f"left(cast({table.quote(c)} as {text}), {LONGEST_VALUE})" for c in table.columns
            )
            try:
                rows, problem = (
                    select(table, f"select {values} from {table.sql_name} limit {PREVIEW_ROWS}"),
                    None,
                )
            except LabError as error:
                rows, problem = [], error
            return page(request, "table", table=table, rows=rows, problem=problem)
    raise not_found(f"There is no table {schema}.{name} on {engine}.")


@router.get("/files")
def files(request: Request, lab: CurrentLab, folder: str = "", after: str = "") -> Response:
    bucket = lab.identity.dev.bucket
    with s3_client() as s3:
        listing = s3.list_objects(bucket, prefix=folder, start_after=after or None)
        entries = sorted(islice(listing, 1000), key=lambda entry: str(entry.object_name))
    more = entries[FILES_PER_PAGE - 1].object_name if len(entries) > FILES_PER_PAGE else None
    return page(request, "files", bucket=bucket, folder=folder, entries=entries[:FILES_PER_PAGE], more=more)


@router.get("/file")
def download(key: str, lab: CurrentLab) -> Response:
    bucket = lab.identity.dev.bucket
    try:
        with s3_client() as s3:
            size = s3.stat_object(bucket, key).size
    except S3Error, ValueError:
        raise not_found(f"There is no file {key} in {bucket}.") from None

    def content() -> Iterator[bytes]:
        with s3_client() as s3:
            yield from s3.get_object(bucket, key).stream(2**20, decode_content=False)

    # Always a download: shown here, an HTML file could act as this page.
    saved_as = f"attachment; filename*=UTF-8''{quote(key.rpartition('/')[2], safe='')}"
    headers = {"Content-Disposition": saved_as, "Content-Length": str(size)}
    return StreamingResponse(content(), headers=headers, media_type="application/octet-stream")
