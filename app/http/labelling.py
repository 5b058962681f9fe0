"""Where the events are simulated or replayed, every answer says so."""

import orjson
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def labelled(json: bytes, label: str) -> bytes:
    """The JSON with the member `origin`, if it is an object."""
    value = orjson.loads(json)
    return orjson.dumps({"origin": label} | value) if isinstance(value, dict) else json


class Labelling:
    """Adds the header `Quakecast-Origin`, and the member `origin` to the API's JSON answers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        label = scope["type"] == "http" and scope["app"].state.service.label
        if not label:
            return await self._app(scope, receive, send)
        start: Message | None = None

        async def send_labelled(message: Message) -> None:
            nonlocal start
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Quakecast-Origin"] = label
                is_json = "json" in headers.get("content-type", "") and "content-length" in headers
                if is_json and "/v1/" in scope["path"]:
                    start = message  # held back until the new length is known
                    return
            elif start:
                message = {**message, "body": labelled(message["body"], label)}
                MutableHeaders(scope=start)["content-length"] = str(len(message["body"]))
                await send(start)
            await send(message)

        return await self._app(scope, receive, send_labelled)
