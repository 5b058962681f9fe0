// Axes and lines for the page's three small plots. Their colours are the style sheet's.

import { byId, el, fill, svg } from "./dom.js";

const figures = new Map();
const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => redraw(target.id)));

/** `build(width, height)` gives the shapes. It is called again when the size changes. */
export function draw(id, build) {
  figures.set(id, build);
  resized.observe(byId(id));
  redraw(id);
}

export function redraw(id) {
  const { clientWidth: width, clientHeight: height } = byId(id);
  if (width) fill(id, svg("svg", { width, height }, figures.get(id)(width, height)));
}

/** At least `least` round numbers from `low` to `high`. */
export function ticks(low, high, least) {
  const most = (high - low) / least;
  const power = 10 ** Math.floor(Math.log10(most));
  return multiples(
    power * [5, 2, 1].find((factor) => factor * power <= most * 1.000001),
    low,
    high,
  );
}

export function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(14)));
}

const scale =
  ([low, high], from, to) =>
  (value) =>
    Math.round(10 * (from + ((to - from) * (value - low)) / (high - low))) / 10;

/**
 * Scales `x` and `y` from the ranges `across` and `up` to the pixels of `box`, the `frame` to draw
 * first, and `clipped(shapes)`. Each tick is a value and its text.
 */
export function plot({ box: [left, top, right, bottom], across, up, xTicks, yTicks, title }) {
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  const [width, height] = [right - left, bottom - top];
  const upright = { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` };
  const frame = [
    xTicks.map(([value, text]) => [
      svg("line.grid", { x1: x(value), x2: x(value), y1: top, y2: bottom }),
      text && svg("text.across", { x: x(value), y: bottom + 15 }, text),
    ]),
    yTicks.map(([value, text]) => [
      svg("line.grid", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text.up", { x: left - 5, y: y(value) + 4 }, text),
    ]),
    title && svg("text.title", upright, title),
  ];
  const window = { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` };
  return { x, y, frame, clipped: (...shapes) => svg("svg", window, shapes) };
}

/** One path through several runs of points, with a gap between runs. */
export const line = (kind, runs) =>
  svg(`path.${kind}`, { d: runs.map((run) => (run.length ? `M${run.join("L")}` : "")).join("") });

/** An entry of a legend. */
export const key = (kind, text) => el("span.key", el(`i.${kind}`), text);
