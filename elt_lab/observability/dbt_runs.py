"""Takes dbt's runs from the bucket's inbox into Postgres, and opens and resolves their incidents."""

import json
import logging
from typing import Any

import psycopg2
from minio import Minio, S3Error

from elt_lab.observability.incidents import Problem, report, resolve_all_but
from elt_lab.observability.lineage import Graph, downstream
from elt_lab.observability.store import Store, open_store
from lab_spark.results import INBOX_PREFIX

# `compile`, `show` and `docs generate` also report success, for models that they never ran.
JUDGED_COMMANDS = ("build", "run", "test", "seed", "snapshot", "retry", "source freshness")
FAILED = ("error", "fail", "runtime error", "partial success")
PASSED = ("success", "pass", "warn")
logger = logging.getLogger(__name__)


def empty_inbox(s3: Minio, bucket: str, store_url: str) -> bool:
    """Oldest first, and a note goes only once it is stored. Returns whether there was any."""
    keys = [str(note.object_name) for note in s3.list_objects(bucket, prefix=INBOX_PREFIX)]
    for key in keys:
        try:
            note = json.loads(s3.get_object(bucket, key).data)
            results = json.loads(s3.get_object(bucket, note["results_key"]).data) if "graph" in note else None
            with open_store(store_url) as store:
                store_run(store, note, results)
        except ValueError, LookupError, TypeError, S3Error, psycopg2.DataError:
            logger.exception("%s cannot be read, and is skipped so that later runs are not held up", key)
        s3.remove_object(bucket, key)
    return bool(keys)


def store_run(store: Store, note: dict[str, Any], results: dict[str, Any] | None) -> None:
    command = results and results.get("args", {"which": "source freshness"})["which"]
    is_new = store.query(
        """insert into dbt_runs values (%s, %s, %s, %s, %s, %s, %s, %s, %s)
           on conflict do nothing returning id""",
        *(note["id"], note["project"], note.get("engine"), note["target"], command, note["at"]),
        *(note.get("results_key"), note["task"], note.get("error")),
    )
    if not is_new:
        return
    project, target = note["project"], note["target"]
    if results is None:
        problem = Problem("dbt error", f"dbt could not run {project}", note["error"], task=note["task"])
        report(store, f"{project}, {target}", "project", problem)
        return
    report(store, f"{project}, {target}", "project", None)

    graph, scope = note["graph"], f"{project} on {note['engine']}, {target}"
    store.query(
        """insert into dbt_graphs values (%s, %s, %s, %s, %s) on conflict (project, engine, target)
           do update set graph = excluded.graph, seen_at = excluded.seen_at""",
        *(project, note["engine"], target, graph, note["at"]),
    )
    for result in results["results"]:
        node_id, status = result["unique_id"], result["status"]
        store.query(
            "insert into dbt_results values (%s, %s, %s, %s, %s, %s) on conflict do nothing",
            *(note["id"], node_id, status, result.get("execution_time"), result.get("failures")),
            _message(result),
        )
        if command in JUDGED_COMMANDS and node_id in graph and status in FAILED + PASSED:
            report(store, scope, node_id, _problem(result, graph, note["task"]) if status in FAILED else None)
    resolve_all_but(store, scope, graph)


def _message(result: dict[str, Any]) -> str:
    if "max_loaded_at" in result:
        limit = result["criteria"].get("error_after") or {}
        allowed = f" It may be {limit['count']} {limit['period']}(s) old." if limit.get("count") else ""
        return f"Its newest row was loaded at {result['max_loaded_at']}.{allowed}"
    return result.get("message") or result.get("error") or ""


def _problem(result: dict[str, Any], graph: Graph, task: dict[str, str] | None) -> Problem:
    node_id = result["unique_id"]
    node, affected = graph[node_id], [node_id]
    if node["type"] in ("test", "unit_test"):
        kind, title = "failed test", f"Test {node['name']} failed"
        affected = [node["tested"]] if node["tested"] else node["parents"]
    elif "max_loaded_at" in result:
        kind, title = "stale source", f"Source {node['schema']}.{node['table']} is stale"
    else:
        kind, title = f"{node['type']} error", f"{node['type'].capitalize()} {node['name']} failed"
    message = f"{_message(result)}\n\nIt is defined in {node['file']}.".strip()
    query = (result.get("compiled_code") or "").strip() or None
    return Problem(kind, title, message, query, task=task, downstream=downstream(graph, affected))
