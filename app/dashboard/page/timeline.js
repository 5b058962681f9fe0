// Magnitudes with the forecasts that were issued, and under them the b-value.

import { draw, key, line, multiples, plot, redraw, ticks } from "./chart.js";
import { byId, fill, svg } from "./dom.js";
import { panel } from "./panel.js";
import { ageKeys, describe, quakesOf } from "./quakes.js";
import { clock, count, date, DAY_MS, figure, HOUR_MS, MINUTE_MS } from "./words.js";
import { zooming } from "./zooming.js";

const MARGIN = { left: 46, right: 8 };
const STEPS_MS = [
  ...[1, 5, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 4, 7, 14, 28, 56, 112, 224].map((days) => days * DAY_MS),
];

const zoom = zooming(byId("timeline"), MARGIN, () => redraw("timeline"));

export const timeline = panel(
  "history",
  async (scene) => {
    const { view, region, at, ask } = scene;
    const activity = await scene.activity();
    const issued = await ask("forecasts/timeline", { start: activity.start, end: at });
    return () => {
      const [start, end] = [activity.start, activity.end].map(Date.parse);
      zoom.over([start, end + (end - start) / 40], [view.region, view.days, view.at].join());
      fill("timeline-key", ageKeys(), keys(activity, issued));
      fill(
        "timeline-caption",
        aboutEvents(activity),
        aboutForecasts(issued),
        aboutB(activity.b_values),
      );
      draw("timeline", (width, height) => {
        const [left, right, across] = [MARGIN.left, width - MARGIN.right, zoom.range()];
        const xTicks = timeTicks(across, (right - left) / 70);
        const upper = { box: [left, 4, right, 0.66 * height], across };
        const lower = { box: [left, 0.71 * height, right, height - 20], across, xTicks };
        return [
          magnitudes({ ...upper, xTicks: xTicks.map(([ms]) => [ms]) }, activity, issued, region),
          bValues(lower, activity.b_values),
        ];
      });
    };
  },
  ({ view }) => view.days,
);

function timeTicks([start, end], most) {
  const step = STEPS_MS.find((each) => (end - start) / each <= most) ?? STEPS_MS.at(-1);
  const text = (ms) => (ms % DAY_MS ? clock(ms) : date(ms).replace(/ \d+$/, ""));
  return multiples(step, start, end).map((ms) => [ms, text(ms)]);
}

function magnitudes(axes, activity, issued, region) {
  const quakes = quakesOf(activity).sort((a, b) => a.magnitude - b.magnitude); // the largest on top
  const tops = issued.p95.filter((_, row) => !isDoubted(issued, row));
  const highest = tops.reduce((a, b) => Math.max(a, b), quakes.at(-1)?.magnitude ?? -Infinity);
  const up = [region.mc - 0.2, Math.max(highest, region.mc + 2) + 0.3];
  const yTicks = ticks(...up, 3).map((value) => [value, figure(value)]);
  const { x, y, frame, clipped } = plot({ ...axes, up, yTicks, title: "Magnitude" });
  const marker = (quake) => {
    const r = Math.min(2 * 1.3 ** (quake.magnitude - region.mc), 8).toFixed(1);
    const title = svg("title", {}, describe(quake, region.magnitude_type));
    return svg(`circle.quake.${quake.kind}`, { cx: x(quake.ms), cy: y(quake.magnitude), r }, title);
  };
  const [band, ...medians] = forecasts(issued, Date.parse(activity.end), x, y);
  return [frame, clipped(band, density(activity, x, y), quakes.map(marker), medians)];
}

/** The events that have no marker, darker where there are more. */
function density({ unlisted, start, end }, x, y) {
  const sliceMs = (Date.parse(end) - Date.parse(start)) / unlisted.slices;
  const shades = [[], [], []];
  unlisted.count.forEach((events, row) => {
    const [from, low] = [
      Date.parse(start) + unlisted.slice[row] * sliceMs,
      unlisted.magnitude[row],
    ];
    const [left, right] = [x(from), x(from + sliceMs)];
    const [bottom, top] = [y(low), y(low + unlisted.magnitude_step)];
    const corners = [
      [left, bottom],
      [right, bottom],
      [right, top],
      [left, top],
    ];
    shades[events < 3 ? 0 : events < 10 ? 1 : 2].push(corners);
  });
  return shades.map((cells, shade) => line(`density.shade-${shade}`, cells));
}

const isDoubted = ({ status, superseded }, row) => status[row] === "stale" || superseded[row];

function forecasts(issued, end, x, y) {
  const along = (name) => (run) => run.map(({ ms, row }) => [x(ms), y(issued[name][row])]);
  const sound = runsOf(issued, end, (row) => !isDoubted(issued, row));
  const doubted = runsOf(issued, end, (row) => isDoubted(issued, row));
  const ring = (run) => [...along("p05")(run), ...along("p95")(run).reverse()];
  return [
    line("band", sound.map(ring)),
    line("median", sound.map(along("median"))),
    line("doubted", doubted.map(along("median"))),
  ];
}

/** A record stands for its hour, or until the next one. A missed hour stays a gap. */
function runsOf(issued, end, isWanted) {
  const starts = issued.start.map(Date.parse);
  const runs = [];
  let last;
  starts.forEach((from, row) => {
    if (!isWanted(row)) return;
    if (from !== last) runs.push([]);
    last = Math.min(from + HOUR_MS, starts[row + 1] ?? end);
    runs.at(-1).push({ ms: from, row }, { ms: last, row });
  });
  return runs;
}

function bValues(axes, { time, b_value: b, b_error: error, b_positive: positive }) {
  const series = (values, offset = () => 0) =>
    values.flatMap((value, row) =>
      value === null ? [] : [[Date.parse(time[row]), value + offset(row)]],
    );
  const [below, above] = [-1, 1].map((sign) => series(b, (row) => sign * error[row]));
  const values = [...below, ...above, ...series(positive)].map(([, value]) => value);
  const up = [Math.min(0.8, ...values) - 0.05, Math.max(1.2, ...values) + 0.05];
  const yTicks = ticks(...up, 2).map((value) => [value, value.toFixed(1)]);
  const { x, y, frame, clipped } = plot({ ...axes, up, yTicks, title: "b-value" });
  const path = (kind, points) => line(kind, [points.map(([ms, value]) => [x(ms), y(value)])]);
  const band = path("error", [...below, ...above.reverse()]);
  return [frame, clipped(band, path("b", series(b)), path("positive", series(positive)))];
}

const keys = ({ unlisted }, issued) => [
  unlisted.count.length > 0 && key("density", "Smaller events"),
  issued.start.length > 0 && [key("band", "Issued 5–95%"), key("median", "Issued median")],
  issued.start.some((_, row) => isDoubted(issued, row)) &&
    key("doubted", "On stale or corrected data"),
  key("b", "b ± error"),
  key("positive", "b-positive"),
];

function aboutEvents({ total, events }) {
  const shaded = total - events.time.length;
  const rest = `The grey shading holds the other ${count(shaded, "event")}, darker where there are more. `;
  return [
    "Times are UTC. ",
    shaded > 0 && `${figure(events.time.length)} events have a marker. ${rest}`,
  ];
}

function aboutForecasts({ start }) {
  if (!start.length) return "No forecast was put on record in this period. ";
  return (
    `${count(start.length, "forecast")} on record, each of the next hour’s ` +
    "largest magnitude if any event comes. "
  );
}

function aboutB({ events, b_value: b, b_error: error }) {
  if (b.at(-1) === null) return `A b-value needs ${events} events with a spread of magnitudes.`;
  return (
    `The b-value of the last ${events} events is ${b.at(-1).toFixed(2)} ± ${error.at(-1).toFixed(2)}. ` +
    "It reads low while a network misses small aftershocks; b-positive suffers less."
  );
}
