// Epicentres over the land and the region's outline, true to scale at the middle latitude.

import { byId, fill } from "./dom.js";
import { axis, colour, draw, redraw } from "./plot.js";
import { largestOf, markers, quakesOf } from "./quakes.js";
import { count, figure, magnitude, moment, position } from "./words.js";

const CLOSE_DEGREES = 0.4; // around the largest event, unless the region itself is that small
const DEGREES = { ticksuffix: "°", showgrid: false, nticks: 6 };
const PAST_THE_DATE_LINE = Object.fromEntries(
  Array.from({ length: 180 }, (_, step) => [`${181 + step}°`, `−${179 - step}°`]),
);

const closer = byId("closer");
closer.addEventListener("change", () => redraw(byId("map")));

export function showMap(activity, region, land) {
  const quakes = quakesOf(activity);
  const largest = largestOf(quakes);
  const [outline] = region.area.coordinates;
  const middle = outline.reduce((sum, [x]) => sum + x, 0) / outline.length;
  const place = ({ longitude: x, latitude: y }) => [x - 360 * Math.round((x - middle) / 360), y];
  const diameter = (size) => Math.min(6 * 1.38 ** (size - region.mc), 36);

  fill("map-caption", caption(activity, region, largest));
  draw("map", () => {
    const { across, up } = frame(
      closer.checked && largest ? around(place(largest), outline) : outline,
    );
    const stretch = 1 / Math.cos((Math.PI / 360) * (up[0] + up[1]));
    const ground = { fill: "toself", fillcolor: colour("land"), showlegend: false };
    return {
      data: [
        path(land.coordinates.flat(), { color: colour("coast"), width: 0.7 }, ground),
        path([outline], { color: colour("muted"), width: 1, dash: "dash" }, { name: "Region" }),
        ...markers(quakes, place, diameter, 0.5),
      ],
      layout: {
        uirevision: `${region.name} ${closer.checked}`,
        plot_bgcolor: colour("sea"),
        xaxis: axis({ ...DEGREES, range: across, labelalias: PAST_THE_DATE_LINE }),
        yaxis: axis({ ...DEGREES, range: up, scaleanchor: "x", scaleratio: stretch }),
        annotations: largest ? [label(place(largest), magnitude(largest.magnitude))] : [],
      },
    };
  });
}

function around(point, outline) {
  const [south, north] = frame(outline).up;
  const reach = Math.min(CLOSE_DEGREES, (north - south) / 6);
  return [-reach, reach].map((step) => point.map((value) => value + step));
}

function frame(corners) {
  const [across, up] = [0, 1].map((side) => {
    const values = corners.map((corner) => corner[side]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [low - (high - low) / 40, high + (high - low) / 40];
  });
  return { across, up };
}

function path(rings, line, more) {
  const points = rings.flatMap((ring) => [...ring, [null, null]]);
  const [x, y] = [0, 1].map((side) => points.map((point) => point[side]));
  return { x, y, line, mode: "lines", hoverinfo: "skip", ...more };
}

function label([x, y], text) {
  const arrow = { ax: 42, ay: -28, arrowhead: 0, arrowwidth: 1, arrowcolor: colour("ink") };
  return { x, y, text, ...arrow, bgcolor: colour("card"), font: { color: colour("ink") } };
}

function caption({ events, total, start }, region, largest) {
  return [
    `${count(total, "event")} of M${region.mc} or more since ${moment(start)}`,
    largest ? `, sized by magnitude; the largest is at ${position(largest)}. ` : ". ",
    total > events.time.length &&
      `The plots show ${figure(events.time.length)}: of busy hours, only the larger events.`,
  ];
}
