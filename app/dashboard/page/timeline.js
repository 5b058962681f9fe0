// Magnitudes with the forecasts that were issued, and under them the b-value.

import { fill } from "./dom.js";
import { axis, colour, draw } from "./plot.js";
import { markers, quakesOf } from "./quakes.js";
import { count, HOUR_MS } from "./words.js";

const iso = (ms) => new Date(ms).toISOString();

export function showTimeline(activity, region, issued) {
  const quakes = quakesOf(activity);
  const diameter = (size) => Math.min(5 * 1.2 ** (size - region.mc), 14);
  // An unseen trace spans the period: a `range` that moved with time would undo the reader's zoom.
  const period = { x: [activity.start, activity.end], y: [region.mc, region.mc], mode: "none" };

  fill("timeline-caption", aboutForecasts(issued), " ", aboutB(activity.b_values));
  draw("timeline", () => ({
    data: [
      { ...period, hoverinfo: "skip", showlegend: false },
      ...forecastTraces(issued, Date.parse(activity.end)),
      ...markers(quakes, (quake) => [quake.time, quake.magnitude], diameter),
      ...bTraces(activity.b_values),
    ],
    doubleClick: "autosize",
    layout: {
      uirevision: activity.region + location.search,
      xaxis: axis({ type: "date", anchor: "y2", tickangle: 0 }),
      yaxis: axis({ title: "Magnitude", domain: [0.34, 1], fixedrange: true }),
      yaxis2: axis({ title: "b-value", domain: [0, 0.28], fixedrange: true, nticks: 4 }),
    },
  }));
}

/** A record stands for its hour, or until the next one. A missed hour stays a gap. */
function runsOf(issued, end, isWanted) {
  const starts = issued.start.map(Date.parse);
  const runs = [];
  let last;
  starts.forEach((from, row) => {
    if (!isWanted(issued.status[row])) return;
    if (from !== last) runs.push([]);
    last = Math.min(from + HOUR_MS, starts[row + 1] ?? end);
    runs.at(-1).push({ x: iso(from), row }, { x: iso(last), row });
  });
  return runs;
}

function forecastTraces(issued, end) {
  const along = (name) => (run) => run.map(({ x, row }) => [x, issued[name][row]]);
  const middle = (runs, style, name) => line(runs.map(along("median")), style, { name, zorder: 1 });
  const sound = runsOf(issued, end, (status) => status !== "stale");
  const stale = runsOf(issued, end, (status) => status === "stale");
  return [
    band(
      sound.map((run) => [along("p05")(run), along("p95")(run)]),
      { name: "Issued 5–95%" },
    ),
    middle(sound, { color: colour("accent") }, "Issued median"),
    middle(stale, { color: colour("muted"), dash: "dash" }, "On stale data"),
  ];
}

function bTraces({ time, b_value: b, b_error: error, b_positive: positive }) {
  const known = [...time.keys()].filter((row) => b[row] !== null);
  const offset = (sign) => known.map((row) => [time[row], b[row] + sign * error[row]]);
  const dotted = { color: colour("muted"), dash: "dot" };
  return [
    band([[offset(-1), offset(1)]], { yaxis: "y2", fillcolor: colour("shade"), showlegend: false }),
    line([offset(0)], { color: colour("ink") }, { yaxis: "y2", name: "b ± error" }),
    line([time.map((x, row) => [x, positive[row]])], dotted, { yaxis: "y2", name: "b-positive" }),
  ];
}

function line(runs, style, more) {
  const points = runs.flatMap((run) => [[null, null], ...run]).slice(1);
  return {
    x: points.map(([x]) => x),
    y: points.map(([, y]) => y),
    mode: "lines",
    line: { width: 1.4, ...style },
    hovertemplate: "%{y:.2f}, %{x|%-d %b %H:%M} UTC",
    ...more,
  };
}

function band(edges, more) {
  const rings = edges.map(([low, high]) => [...low, ...high.toReversed()]);
  const look = { fill: "toself", fillcolor: colour("band"), hoverinfo: "skip", hovertemplate: "" };
  return line(rings, { width: 0 }, { ...look, ...more });
}

function aboutForecasts({ start }) {
  if (!start.length) return "Times are UTC. No forecast was put on record in this period.";
  return (
    `Times are UTC. ${count(start.length, "forecast")} on record, each of the next hour’s ` +
    "largest magnitude if any event comes."
  );
}

function aboutB({ events, b_value: b, b_error: error }) {
  if (b.at(-1) === null) return `A b-value needs ${events} events with a spread of magnitudes.`;
  return (
    `The b-value of the last ${events} events is ${b.at(-1).toFixed(2)} ± ${error.at(-1).toFixed(2)}. ` +
    "It reads low while a network misses small aftershocks; b-positive suffers less."
  );
}
