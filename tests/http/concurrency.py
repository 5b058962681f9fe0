import httpx

from tests.service import HEADERS


def concurrently(client, scenario):
    """Run `scenario(async_client)` on the app's own event loop."""

    async def run():
        transport = httpx.ASGITransport(client.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as other:
            other.headers.update(HEADERS)
            return await scenario(other)

    return client.portal.call(run)
