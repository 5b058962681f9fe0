// The forecast on the map: the expected number in each cell, on a logarithmic scale of colour.

import { keeping } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { map } from "./map.js";
import { panel } from "./panel.js";
import { offer } from "./view.js";
import { figure, period, span } from "./words.js";

const KM_PER_DEGREE = 111.2;
const [FEWEST_DECADES, MOST_DECADES] = [4, 6];
const SHADES = 256;

const getRates = keeping();
const tiles = new Set();
let shown, shading;

const Cells = L.GridLayer.extend({
  createTile(coords) {
    const canvas = Object.assign(el("canvas"), { width: 256, height: 256, coords });
    tiles.add(canvas);
    paint(canvas);
    return canvas;
  },
});
new Cells({ pane: "rates", minZoom: -1 })
  .on("tileunload", ({ tile }) => tiles.delete(tile))
  .addTo(map);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => shown && shade());

/** The magnitude that the reader chose, or else one that would be noticed. */
export const mappedMagnitude = ({ view, region }) =>
  view.magnitude ||
  String(Math.min(Math.floor(region.mc + 2.5), Math.max(6, Math.ceil(region.mc))));

export const rates = panel(
  "rates",
  async (scene) => {
    const { region, forecast, at, state, isPast } = scene;
    const [magnitude, { hours }] = [mappedMagnitude(scene), forecast];
    const wholes = forecast.probabilities.map((row) => row.magnitude).filter(Number.isInteger);
    offer("magnitude", wholes, magnitude, (value) => `M${value}+`);
    fill("map-title", `Where M${magnitude}+ is expected, ${span(hours, isPast)}`);
    map.fire("refresh");
    const parameters = { region: region.name, at, hours, magnitude };
    const answer = await getRates([state, hours, magnitude].join(), "forecast/map", parameters);
    return () => {
      if (answer === shown) return;
      shown = answer;
      shade();
    };
  },
  (scene) => [scene.view.hours, mappedMagnitude(scene)],
);

/** The expected number in the cell at a point; undefined or null outside the region. */
export function rateAt({ lat, lng }) {
  if (shown && !byId("rates").dataset.state) return shown.expected[rowOf(lat)]?.[columnOf(lng)];
}

const rowOf = (latitude) => Math.floor((latitude - shown.south) / shown.cell_degrees);
const columnOf = (longitude) =>
  Math.floor(((((longitude - shown.west) % 360) + 360) % 360) / shown.cell_degrees);

/** Such as "1 in 1,000", or from one up the number itself. */
export const odds = (rate) => (rate < 0.95 ? `1 in ${figure(1 / rate, 2)}` : figure(rate, 2));

/** The scale spans four decades at least, from an ordinary cell up, so that a quiet map is pale. */
function decadesOf({ expected }) {
  const sorted = Float64Array.from(expected.flat().filter(Boolean)).sort();
  const [ordinary, highest] = [sorted[sorted.length >> 1], sorted.at(-1)].map(Math.log10);
  if (!sorted.length) return [-FEWEST_DECADES, 0];
  const top = Math.max(Math.ceil(highest), Math.floor(ordinary) + FEWEST_DECADES);
  return [Math.max(Math.floor(ordinary), top - MOST_DECADES), top];
}

function shade() {
  const [low, high] = decadesOf(shown);
  const ramp = Object.assign(el("canvas.ramp"), { width: SHADES, height: 1 });
  const pen = ramp.getContext("2d");
  const stops = getComputedStyle(document.body).getPropertyValue("--ramp").split(",");
  pen.fillStyle = pen.createLinearGradient(0, 0, SHADES, 0);
  stops.forEach((stop, index) =>
    pen.fillStyle.addColorStop(index / (stops.length - 1), stop.trim()),
  );
  pen.fillRect(0, 0, SHADES, 1);
  const colours = new Uint32Array(pen.getImageData(0, 0, SHADES, 1).data.buffer);
  const colourOf = (rate) =>
    colours[Math.min(Math.floor((SHADES * (Math.log10(rate) - low)) / (high - low)), SHADES - 1)];
  shading = shown.expected.map((row) => Uint32Array.from(row, (rate) => rate && colourOf(rate)));
  tiles.forEach(paint);
  byId("scale").replaceChildren(...legend(shown, ramp, low, high));
}

function paint(canvas) {
  if (!shading) return;
  const { x, y, z } = canvas.coords;
  const pixels = [...Array(256).keys()];
  const at = (across, down) => map.unproject([256 * x + across + 0.5, 256 * y + down + 0.5], z);
  const columns = pixels.map((across) => columnOf(at(across, 0).lng));
  const image = new ImageData(256, 256);
  const colours = new Uint32Array(image.data.buffer);
  for (const down of pixels) {
    const row = shading[rowOf(at(0, down).lat)];
    if (row) for (const across of pixels) colours[256 * down + across] = row[columns[across]];
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

const SHORT = new Intl.NumberFormat("en", { notation: "compact", compactDisplay: "long" });

function legend({ magnitude, hours, cell_degrees: cell }, ramp, low, high) {
  const marks = Array.from({ length: high - low + 1 }, (_, step) => {
    const power = 10 ** Math.abs(low + step);
    const number = power < 1e6 ? figure(power) : SHORT.format(power);
    return el("span", low + step < 0 && el("span", "1 in "), number);
  });
  const bar = el("div.legend", ramp, el("div.marks", marks));
  bar.style.setProperty("--marks", marks.length);
  const example = figure(10 ** Math.max(1 - high, 2));
  const meaning =
    `Earthquakes of M${magnitude} or more to expect in ${period(hours)}, in each cell of about ` +
    `${figure(cell * KM_PER_DEGREE, 2)} km. “1 in ${example}” is one of them in ${example} such periods.`;
  return [bar, el("p.note", meaning)];
}
