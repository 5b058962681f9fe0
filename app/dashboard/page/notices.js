// What stands in the forecast's place when there is none, and how to get one.

import { showBanners } from "./banners.js";
import { byId, el, fill } from "./dom.js";
import { title } from "./words.js";

const command = (purpose, text) => [el("p", purpose), el("pre", el("code", text))];

export function showBoard(isShown = true) {
  byId("board").hidden = !isShown;
  byId("notice").hidden = isShown;
}

export function showNoModel() {
  notice(
    undefined,
    el("h2", "No model is active yet"),
    command(
      "Serve the model that is shipped for Italy:",
      "quakecast activate italy --region italy",
    ),
    command(
      "Or fit one to your own catalog:",
      "quakecast-train fit catalog.csv --out my.bundle\nquakecast activate my.bundle --region my-region",
    ),
    command("Or look around first, on simulated events:", "quakecast demo --port 8001"),
  );
}

export function showNoEvents(region) {
  const failing = region.feeds.filter((feed) => feed.problem);
  const agency = region.name === "italy" ? "ingv" : "usgs";
  notice(
    region,
    el("h2", `No events for ${title(region.name)} yet`),
    el("p", `None of M${region.mc} or more is on record in its area, so there is no forecast.`),
    failing.map((feed) => el("p.caveat", `Feed ${feed.name}: ${feed.problem}`)),
    command("Import a catalog:", "quakecast import catalog.csv"),
    command("Or follow an agency:", `quakecast feed add ${agency} --region ${region.name}`),
  );
}

export function showRefusal(cause) {
  const back = Object.assign(el("a", "Show the present forecast"), { href: "?" });
  notice(undefined, el("h2", "This view cannot be shown"), el("p", cause), el("p", back));
}

function notice(region, ...content) {
  fill("notice", ...content);
  showBanners(region);
  showBoard(false);
}
