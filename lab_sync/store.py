"""Every write to the airbyte/ folder, from the API and from the page. Comments in the files are kept."""

import re
import threading
from http import HTTPStatus
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from ruamel.yaml import YAML

from lab_sync.errors import SyncError
from lab_sync.folder import ENDS, Folder, default_name
from lab_sync.model import Connection, Named, stable_id

_one_writer = threading.Lock()


def save[Item: Named](folder: Folder, item: Item, replacing: str | None = None) -> Item:
    """Write a source, destination or connection: a new one, or over the one with the id `replacing`."""
    with _one_writer:
        folder, root = Folder(folder.root, folder.published), folder.root
        item = _with_id(folder, item, replacing)
        path = folder.writable_path(item) if replacing else _new_path(root, item.kind, item.name)
        if isinstance(item, Connection):
            _edit(path, _connection_document(folder, item, path))
        else:
            _save_end(folder, item, path)
        return item


def delete(folder: Folder, kind: str, uuid: str) -> None:
    with _one_writer:
        folder, root = Folder(folder.root, folder.published), folder.root
        item = folder.find(kind, uuid)
        path = folder.writable_path(item)
        if kind == "connection":
            # A source that is spelled out in this file moves to one of its own, if others still use it.
            for end in (item.source, item.destination):
                if folder.paths[end.uuid] == path and len(folder.users_of(end)) > 1:
                    _edit(_new_path(root, end.kind, end.name), _document(end))
        elif path.parent == root or folder.users_of(item):
            users = ", ".join(each.name for each in folder.users_of(item)) or path.name
            raise SyncError(f"{item.name} is in use by {users}.", "Delete that first.", HTTPStatus.CONFLICT)
        path.unlink()


def save_manifest(path: Path, manifest: dict[str, Any]) -> None:
    with _one_writer:
        _edit(path, manifest)


def file_stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name, flags=re.ASCII).strip("_-")[:80] or "unnamed"


def _with_id[Item: Named](folder: Folder, item: Item, replacing: str | None) -> Item:
    rival = folder.named(item.kind, item.name)
    if rival and rival.uuid != replacing:
        raise SyncError(
            f"There is already a {item.kind} named {item.name}.", "Choose another name.", HTTPStatus.CONFLICT
        )
    by_name = stable_id(item.kind, item.name)
    if replacing:
        uuid = folder.find(item.kind, replacing).uuid
    else:
        uuid = str(uuid4()) if by_name in folder.paths else by_name
    return item.model_copy(update={"id": None if uuid == by_name else UUID(uuid)})


def _new_path(root: Path, kind: str, name: str) -> Path:
    folder = root if kind == "connection" else root / f"{kind}s"
    path, copies = folder / f"{file_stem(name)}.yaml", 1
    while path.exists():
        copies += 1
        path = folder / f"{file_stem(name)}_{copies}.yaml"
    return path


def _document(item: Named, inside: Connection | None = None) -> dict[str, Any]:
    document = item.model_dump(mode="json", exclude_defaults=True)
    if inside and item.name == default_name(inside.name, item.kind):
        del document["name"]
    return document


def _connection_document(folder: Folder, connection: Connection, path: Path) -> dict[str, Any]:
    document = _document(connection)
    # The sync mode is spelled out even where it is the default, since it decides what a sync replaces.
    document["streams"] = [
        {"name": stream.name, "sync_mode": stream.sync_mode.value, **written}
        for stream, written in zip(connection.streams, document["streams"], strict=True)
    ]
    for kind in ENDS:
        end = getattr(connection, kind)
        known = folder.named(kind, end.name)
        if end != known:
            end = _with_id(folder, end, known.uuid if known and folder.paths[known.uuid] == path else None)
        is_here = folder.paths.get(end.uuid, path) == path
        document[kind] = _document(end, connection) if is_here else end.name
    return document


def _save_end(folder: Folder, end: Named, path: Path) -> None:
    users = folder.users_of(end)
    host = next((each for each in users if folder.paths[each.uuid] == path), None)
    if path.parent == folder.root:
        _edit(path, _document(end, host), key=end.kind)
    else:
        _edit(path, _document(end))
    for user in users:
        if user is not host and getattr(user, end.kind).name != end.name:
            _edit(folder.writable_path(user), end.name, key=end.kind)


def _edit(path: Path, new: Any, key: str | None = None) -> None:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 110, True
    old = yaml.load(path.read_text("utf-8-sig")) if path.exists() else {}
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    yaml.dump(_merged(old, {**old, key: new} if key else new), draft)
    draft.replace(path)


def _merged(old: Any, new: Any) -> Any:
    """`new`, made by changing as little of `old` as possible, since `old` carries the comments."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - new.keys():
            del old[key]
        for key, value in new.items():
            old[key] = _merged(old.get(key), value)
        return old
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, value in enumerate(new):
            old[place] = _merged(old[place], value)
        return old
    return old if old == new else new
