"""Posts alerts to a Slack incoming webhook: in order, one a second, and never from a pipeline."""

import html
import re
from typing import Any

import httpx

from elt_lab.observability.incidents import impact
from elt_lab.observability.store import Row, Store

# Slack's limits.
LONGEST_HEADER = 150
LONGEST_SECTION = 3000
SECONDS_BETWEEN_POSTS = 1

TIMEOUT_SECONDS = 10
MOST_ATTEMPTS = 8
LONGEST_WAIT_SECONDS = 3600


def _text(text: str, limit: int) -> str:
    """Escaped as Slack asks, so that <!channel> calls nobody, and cut to fit."""
    escaped = html.escape(text, quote=False)
    if len(escaped) <= limit:
        return escaped
    return re.sub(r"&\w*$", "", escaped[: limit - 1]) + "…"


def _block(kind: str, text: str, limit: int) -> dict[str, Any]:
    return {"type": kind, "text": {"type": "plain_text", "text": _text(text, limit), "emoji": False}}


def slack_message(event: str, incident: Row, home_url: str) -> dict[str, Any]:
    headline = f"{event.capitalize()}: {incident['title']}"
    sections = [incident["resolution"]]
    if event == "opened":
        sections = [incident["message"], impact(incident) and f"Downstream. {impact(incident)}"]
    link = f"<{home_url}/incidents/{incident['id']}|Incident {incident['id']}>"
    return {
        "text": _text(headline, LONGEST_SECTION),  # for notifications
        "mrkdwn": False,
        "blocks": [
            _block("header", headline, LONGEST_HEADER),
            *(_block("section", text, LONGEST_SECTION) for text in sections if text),
            {
                "type": "context",
                "elements": [
                    {"type": "mrkdwn", "text": link, "verbatim": True},
                    _block("", incident["scope"], LONGEST_HEADER)["text"],
                ],
            },
        ],
    }


def deliver_next(store: Store, webhook: str | None, home_url: str) -> float | None:
    """Try the oldest waiting alert. Returns the seconds until the next try, or None if none waits."""
    if not webhook:
        store.query("update alerts set delivery = 'no webhook' where delivery = 'waiting'")
        return None
    for alert in store.query(
        """select incidents.*, alerts.id as alert_id, event, attempts
           from alerts join incidents on incidents.id = incident_id
           where delivery = 'waiting' order by alerts.id limit 1"""
    ):
        problem, retry_in = _post(webhook, slack_message(alert["event"], alert, home_url), alert["attempts"])
        will_retry = retry_in is not None and alert["attempts"] + 1 < MOST_ATTEMPTS
        store.query(
            "update alerts set delivery = %s, problem = %s, attempts = attempts + 1 where id = %s",
            *("waiting" if will_retry else "failed" if problem else "sent", problem, alert["alert_id"]),
        )
        return min(max(retry_in or 0, SECONDS_BETWEEN_POSTS), LONGEST_WAIT_SECONDS)
    return None


def _post(webhook: str, message: dict[str, Any], attempts: int) -> tuple[str | None, float | None]:
    """What went wrong, and when to try again if that could help. The address is a secret, and never shown."""
    backoff = 2.0**attempts
    try:
        reply = httpx.post(webhook, json=message, timeout=TIMEOUT_SECONDS)
    except httpx.InvalidURL, httpx.UnsupportedProtocol:
        return "LAB_SLACK_WEBHOOK_URL is not an http(s) address.", None
    except httpx.HTTPError as error:
        return f"The webhook does not answer ({type(error).__name__}).", backoff
    if reply.is_success:
        return None, None
    # Slack's reasons are single words, such as no_service. Another server's page might echo the address.
    reason = reply.text if re.fullmatch(r"\w{1,60}", reply.text) else reply.reason_phrase
    problem = f"The webhook answered {reply.status_code} {reason}."
    if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
        asked = reply.headers.get("Retry-After", "")
        return problem, int(asked) if asked.isdecimal() else backoff
    return problem, backoff if reply.is_server_error else None
