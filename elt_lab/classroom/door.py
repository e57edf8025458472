"""The door of a member's lab: nginx asks it about every request, and it asks the hub who is calling.

It runs in the member's container, with the libraries of locks/hub.lock.
"""

import asyncio
import os
import secrets
from typing import Any

from jupyterhub.services.auth import HubOAuthCallbackHandler, HubOAuthenticated
from tornado import web

from elt_lab.classroom import DOOR_PORT


class Check(HubOAuthenticated, web.RequestHandler):
    def get(self) -> None:
        self.set_status(204 if self.current_user else 401)


class Enter(HubOAuthenticated, web.RequestHandler):
    def prepare(self) -> None:
        # A page that polls after its member has signed out must not begin a sign-in each time.
        if self.request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate":
            raise web.HTTPError(403)

    @web.authenticated
    def get(self) -> None:
        self.redirect(os.environ["LAB_FIRST_PAGE"])


class Callback(HubOAuthCallbackHandler):
    def set_cookie(self, name: str, *arguments: Any, **options: Any) -> None:
        # The door has no forms, and its cookie would hide Jupyter's of the same name.
        if name != "_xsrf":
            super().set_cookie(name, *arguments, **options)


async def serve() -> None:
    routes: list[Any] = [("/check", Check), (".*/oauth_callback", Callback), (".*", Enter)]
    web.Application(routes, cookie_secret=secrets.token_bytes(32)).listen(DOOR_PORT, "127.0.0.1")
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve())
