// What the reader finds their way by: land, borders, towns and degrees, for the part in view.

import { get } from "./api.js";
import { ticks } from "./chart.js";
import { byId, el, fill } from "./dom.js";
import { degrees, nearest } from "./words.js";

const PIXELS_PER_TOWN = 14_000;

const swapped = (lines) => lines.map((line) => line.map(([x, y]) => [y, x]));
let isWatching = false;

export function showGround(map) {
  if (isWatching) return;
  isWatching = true;
  const layer = (shape, pane, className) =>
    shape([], { pane, className, interactive: false, smoothFactor: 0.5 }).addTo(map);
  const land = layer(L.polygon, "land", "land");
  const lakes = layer(L.polygon, "land", "lake");
  const shores = layer(L.polyline, "lines", "shore");
  const borders = layer(L.polyline, "lines", "border");
  const names = L.layerGroup().addTo(map);
  byId("map").append(Object.assign(el("div"), { id: "degrees", ariaHidden: "true" }));
  let wanted,
    towns = [];

  async function update() {
    const box = boxAround(map.getBounds());
    const mine = JSON.stringify(box);
    nameTowns(map, names, towns);
    if (mine === wanted) return;
    wanted = mine;
    byId("map").ariaBusy = "true";
    try {
      const ground = await get("basemap", box);
      if (mine !== wanted) return;
      land.setLatLngs(swapped(ground.land).map((ring) => [ring]));
      lakes.setLatLngs(swapped(ground.lakes).map((ring) => [ring]));
      shores.setLatLngs(swapped(ground.land));
      borders.setLatLngs(swapped(ground.borders));
      nameTowns(map, names, (towns = ground.towns));
      fill("ground-trouble");
    } catch (error) {
      if (mine !== wanted) return;
      wanted = undefined;
      fill("ground-trouble", `Shores and towns are missing. ${error.message}`);
    }
    byId("map").ariaBusy = null;
  }

  map.on("moveend refresh", update).on("move", () => showDegrees(map));
  update();
  showDegrees(map);
}

/** Edges fall on a coarse grid, so that a small move asks for nothing, and viewers ask alike. */
function boxAround(bounds) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(bounds.getEast() - bounds.getWest(), 0.01) / 4));
  const edge = (round, value, limit) =>
    Math.max(-limit, Math.min(round(value / step) * step, limit));
  return {
    west: edge(Math.floor, bounds.getWest(), 540),
    south: edge(Math.floor, bounds.getSouth(), 90),
    east: edge(Math.ceil, bounds.getEast(), 540),
    north: edge(Math.ceil, bounds.getNorth(), 90),
  };
}

/** The largest towns whose names fit in the map and clear of each other. */
function nameTowns(map, names, towns) {
  const { x: width, y: height } = map.getSize();
  const inside = L.bounds([40, 4], [width - 4, height - 18]);
  const taken = [];
  names.clearLayers();
  const least = map.getZoom() < 3 ? 1e6 : 0; // people
  for (const { name, latitude, population, ...town } of towns) {
    if (population < least) break;
    const longitude = nearest(town.longitude, map.getCenter().lng);
    const { x, y } = map.latLngToContainerPoint([latitude, longitude]);
    const room = L.bounds([x - 14, y - 16], [x + 16 + 6.5 * name.length, y + 16]);
    if (!inside.contains(room) || taken.some((other) => other.intersects(room))) continue;
    const icon = L.divIcon({ className: "town", html: el("span", name), iconSize: [5, 5] });
    const options = { icon, pane: "towns", interactive: false, keyboard: false };
    names.addLayer(L.marker([latitude, longitude], options));
    if (taken.push(room) > (width * height) / PIXELS_PER_TOWN) break;
  }
}

function showDegrees(map) {
  const bounds = map.getBounds();
  const size = map.getSize();
  const marks = (low, high, sides, side, pixelOf, [least, most]) => {
    const values = high > low ? ticks(low, high, most > 450 ? 3 : 2) : [];
    const decimals = Math.max(0, -Math.floor(Math.log10(values[1] - values[0]) + 1e-6));
    return values.map((value) => {
      const mark = el(`span.${side}`, degrees(value, sides, decimals));
      mark.style[side] = `${Math.round(pixelOf(value))}px`;
      return pixelOf(value) > least && pixelOf(value) < most && mark;
    });
  };
  const x = (longitude) => map.latLngToContainerPoint([0, longitude]).x;
  const y = (latitude) => map.latLngToContainerPoint([latitude, 0]).y;
  fill(
    "degrees",
    marks(bounds.getWest(), bounds.getEast(), "EW", "left", x, [24, size.x - 24]),
    marks(bounds.getSouth(), bounds.getNorth(), "NS", "top", y, [10, size.y - 26]),
  );
}
