// The largest earthquakes of the period and the latest ones, each large one with its advisory.

import { advisoryPage } from "./api.js";
import { el, fill, link } from "./dom.js";
import { panel } from "./panel.js";
import { quakesOf } from "./quakes.js";
import { age, count, magnitude, moment, position, size } from "./words.js";

const LISTED = 6;
const LARGE_ABOVE_MC = 2.5;
const LARGE_ANYWHERE = 5.5;

export const listing = panel(
  "listing",
  async (scene) => {
    const { view, region, forecast, at, ask, isPast } = scene;
    // Only live events can be dated ahead of the page by a sender's clock; those are listed too.
    const end = isPast || forecast.data.origin !== "live" ? at : null;
    const [activity, { events }] = await Promise.all([
      scene.activity(),
      ask("events", { end, order: "newest", limit: LISTED }),
    ]);
    const counted = quakesOf(activity);
    const days = count(Number(view.days), "day");
    return () => {
      fill(
        "largest-title",
        activity.total ? `Largest in ${days}` : `None reached M${region.mc} in ${days}`,
      );
      fill(
        "largest",
        activity.largest.map((quake) => item({ ...quake, isCounted: true }, scene)),
      );
      fill(
        "events",
        events.map((event) => item(asCounted(event, counted), scene)),
      );
    };
  },
  ({ view }) => view.days,
);

/** A reported event, with the magnitude that the forecast counts it at, if it does. */
function asCounted(event, counted) {
  const same = counted.find(
    ({ ms, latitude }) =>
      ms === Date.parse(event.time) && Math.abs(latitude - event.latitude) < 1e-4,
  );
  const { magnitude } = same ?? event;
  return { ...event, magnitude, reported_magnitude: event.magnitude, isCounted: Boolean(same) };
}

function item(quake, { view, region, at, isPast }) {
  const isAhead = Date.parse(quake.time) >= Date.parse(at);
  const kind = quake.event_type === "earthquake" ? null : quake.event_type;
  const isLarge =
    quake.magnitude?.toFixed(1) >= Math.min(region.mc + LARGE_ABOVE_MC, LARGE_ANYWHERE);
  const hasAdvisory = isLarge && !isAhead && (quake.isCounted || !kind);
  const sized = size(quake, region.magnitude_type);
  const details = [
    sized !== magnitude(quake.magnitude) && sized,
    moment(quake.time),
    quake.depth_km !== null && `${Math.round(quake.depth_km)} km deep`,
    kind,
    isAhead && "not counted until then",
  ];
  return el(
    "li",
    el(isLarge ? "strong.size.large" : "span.size", magnitude(quake.magnitude)),
    el("bdi.place", quake.place || position(quake)),
    el("span.note.age", age(quake.time, at, isPast)),
    el("span.note.details", details.filter(Boolean).join(" · ")),
    hasAdvisory && link("a", advisoryPage(quake, view), "Advisory"),
  );
}
