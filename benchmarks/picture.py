"""Writes the README's picture of the dashboard: a replay of central Italy in 2016.

python -m benchmarks.picture ITALIAN_CATALOG
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from app import terminal
from app.formats.options import ReadOptions
from app.models.bundle import find_bundle
from app.replay.playback import open_replay
from app.seismology.times import DAY_US, to_us
from app.settings import Settings
from tests.dashboard.browsing import Site, launched, settled

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "dashboard.png"
END_US = to_us(datetime.fromisoformat("2016-10-30T07:00:20Z"))  # twenty minutes after Norcia
VIEW = "?region=italy&hours=24&magnitude=4&place=L'Aquila&radius_km=20"


@contextmanager
def replaying(catalog: Path, days: int = 7) -> Iterator[Site]:
    """The model that is shipped for Italy, played for `days` up to the picture's moment."""
    reading = terminal.read([catalog], ReadOptions())
    span_us = END_US - days * DAY_US, END_US
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=f"sqlite:///{folder}/events.db")
        with open_replay(settings, "italy", find_bundle("italy"), reading, span_us) as playback:
            playback.advance(END_US)
            with Site(playback.service) as site:
                yield site


def main(catalog: str) -> None:
    with replaying(Path(catalog), days=1) as site, launched() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.goto(site.url + VIEW)
        settled(page)
        page.get_by_role("button", name="Sequence").click()
        settled(page)
        bottom = page.evaluate("document.getElementById('history').offsetTop")
        clip = {"x": 0, "y": 0, "width": 1600, "height": bottom - 1}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)


if __name__ == "__main__":
    main(*sys.argv[1:])
