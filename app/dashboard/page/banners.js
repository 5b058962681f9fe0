// Whatever makes the page other than live, said where scrolling cannot hide it.

import { el, fill } from "./dom.js";
import { moment } from "./words.js";

const BANNERS = {
  simulated: ["Simulated data", "These are not real earthquakes."],
  replay: ["Replay", "These earthquakes are in the past."],
  stale: ["Stale data", "The chances may be much higher."],
  short_history: ["Short history", "Do not rely on this forecast."],
  past: ["Past time", "Not the present forecast."],
};

let shownTime;
let labels = [];

const banner = (kind, [name, meaning]) => el(`p.banner.${kind}`, el("strong", name), " ", meaning);

/** For a forecast, or for a region that has none. */
export function showBanners({ data, start } = {}, region = null, isPast = false) {
  const kinds = [data?.origin, start && data.status, isPast && "past"].filter((k) => k in BANNERS);
  fill(
    "banners",
    kinds.map((kind) => banner(kind, BANNERS[kind])),
  );
  labels = [...kinds.map((kind) => BANNERS[kind][0]), region?.display_name, "Quakecast"];
  shownTime = isPast ? null : start;
}

export function showConnected() {
  fill("connection");
  mark(false);
}

export function showDisconnected(cause) {
  const since = shownTime ? `Shown: the forecast of ${moment(shownTime)}. ` : "";
  fill("connection", banner("lost", ["Connection lost", `${cause} ${since}Retrying.`]));
  mark(true);
}

function mark(isLost) {
  document.body.classList.toggle("disconnected", isLost);
  document.title = [isLost && "Connection lost", ...labels].filter(Boolean).join(" · ");
}
