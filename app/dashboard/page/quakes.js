// Events as markers, alike on the map and the timeline: size for magnitude, colour and shape for age.

import { colour } from "./plot.js";
import { DAY_MS, HOUR_MS, magnitude, moment } from "./words.js";

const AGES = [
  { name: "Older", below: Infinity, shade: "old", symbol: "circle", opacity: 0.55 },
  { name: "Last day", below: DAY_MS, shade: "recent", symbol: "square", opacity: 0.7 },
  { name: "Last hour", below: HOUR_MS, shade: "new", symbol: "diamond", opacity: 0.85 },
];

export function quakesOf({ events, end }) {
  return events.time.map((time, row) => ({
    time,
    ageMs: Date.parse(end) - Date.parse(time),
    latitude: events.latitude[row],
    longitude: events.longitude[row],
    magnitude: events.magnitude[row],
  }));
}

export const largestOf = (quakes) =>
  quakes.reduce((a, b) => (b.magnitude >= a.magnitude ? b : a), quakes[0]);

/** A trace for each age, the newest and the smallest on top. `place(quake)` gives its x and y. */
export function markers(quakes, place, diameter, outline = 0) {
  return AGES.map(({ name, below, shade, symbol, opacity }, index) => {
    const from = AGES[index + 1]?.below ?? -Infinity;
    const its = quakes.filter(({ ageMs }) => ageMs >= from && ageMs < below);
    its.sort((a, b) => b.magnitude - a.magnitude);
    return {
      name,
      mode: "markers",
      x: its.map((quake) => place(quake)[0]),
      y: its.map((quake) => place(quake)[1]),
      text: its.map((quake) => `${magnitude(quake.magnitude)}, ${moment(quake.time)}`),
      hoverinfo: "text",
      legendrank: AGES.length - index,
      marker: {
        symbol,
        opacity,
        color: colour(shade),
        size: its.map((quake) => diameter(quake.magnitude)),
        line: { width: outline, color: colour("card") },
      },
    };
  });
}
