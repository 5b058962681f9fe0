"""Where the events are simulated or replayed, every answer says so."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Labelling:
    """Adds the header `Quakecast-Origin`, and the member `origin` to the API's JSON answers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        label = scope["type"] == "http" and scope["app"].state.service.label
        if not label:
            return await self._app(scope, receive, send)
        opening = b""

        async def labelled(message: Message) -> None:
            nonlocal opening
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Quakecast-Origin"] = label
                is_json = "json" in headers.get("content-type", "") and "content-length" in headers
                if is_json and "/v1/" in scope["path"]:
                    opening = f'{{"origin":"{label}",'.encode()
                    length = int(headers["content-length"]) + len(opening) - 1
                    headers["content-length"] = str(length)
            elif opening:
                message, opening = {**message, "body": opening + message["body"][1:]}, b""
            await send(message)

        return await self._app(scope, receive, labelled)
