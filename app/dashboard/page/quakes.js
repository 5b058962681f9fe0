// Events as markers, alike on the map and the timeline: size for magnitude, colour for age.

import { key } from "./chart.js";
import { DAY_MS, HOUR_MS, magnitude, moment } from "./words.js";

const AGES = [
  { kind: "new", name: "Last hour", below: HOUR_MS },
  { kind: "recent", name: "Last day", below: DAY_MS },
  { kind: "old", name: "Older", below: Infinity },
];

export const ageKeys = () => AGES.map(({ kind, name }) => key(`dot.${kind}`, name));

/** Oldest first. */
export function quakesOf({ events, end }) {
  return events.time.map((time, row) => {
    const ms = Date.parse(time);
    return {
      ms,
      kind: AGES.find(({ below }) => Date.parse(end) - ms < below).kind,
      latitude: events.latitude[row],
      longitude: events.longitude[row],
      magnitude: events.magnitude[row],
    };
  });
}

export const largestOf = (quakes) =>
  quakes.reduce((a, b) => (b.magnitude >= a.magnitude ? b : a), quakes[0]);

export const describe = (quake, scale) =>
  `${magnitude(quake.magnitude, scale)}, ${moment(quake.ms)}`;
