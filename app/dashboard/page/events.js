// The latest events as they were reported, under the largest of the period.

import { el, fill } from "./dom.js";
import { largestOf, quakesOf } from "./quakes.js";
import { age, count, DAY_MS, magnitude, moment, position } from "./words.js";

export const LISTED = 10;

export function showEvents(events, activity, region, isPast) {
  const since = ({ time }) => age(time, activity.end, isPast);

  function item(event) {
    const isLarge = event.magnitude >= region.mc + 2.5;
    const details = [
      moment(event.time),
      event.depth_km !== null && `${Math.round(event.depth_km)} km deep`,
      event.magnitude_type,
      event.event_type !== "earthquake" && event.event_type,
    ];
    return el(
      "li",
      el(isLarge ? "strong.size.large" : "span.size", magnitude(event.magnitude)),
      el("bdi.place", event.place || position(event)),
      el("span.note.age", since(event)),
      el("span.note.details", details.filter(Boolean).join(" · ")),
    );
  }

  const days = count((Date.parse(activity.end) - Date.parse(activity.start)) / DAY_MS, "day");
  const largest = largestOf(quakesOf(activity));
  fill(
    "largest",
    largest
      ? [
          `Largest in ${days}: `,
          el("strong", magnitude(largest.magnitude)),
          el("span.age", `, ${since(largest)}`),
        ]
      : `No event reached M${region.mc} in ${days}.`,
  );
  fill("events", events.map(item));
}
