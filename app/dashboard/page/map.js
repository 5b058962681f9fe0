// The map and its controls. It moves only when the reader moves it, or chooses another region.

import { showGround } from "./ground.js";
import { byId, el } from "./dom.js";
import { nearest } from "./words.js";

const PANES = ["land", "rates", "lines", "quakes", "towns", "chosen"]; // from the bottom up
const POLE = 85; // a Mercator map cannot reach the real one
const WORLD = [
  [-62, -180],
  [68, 180],
];

export const map = L.map("map", {
  attributionControl: false,
  dragging: !matchMedia("(pointer: coarse)").matches, // one finger scrolls the page, two move the map
  scrollWheelZoom: false,
  zoomSnap: 0,
  minZoom: 0,
  maxZoom: 14,
  maxBounds: L.latLngBounds([-88, -400], [88, 400]),
  fadeAnimation: false,
}).setView([0, 0], 1);

PANES.forEach((name, index) => (map.createPane(name).style.zIndex = 300 + index));
L.control.scale({ imperial: false, position: "bottomright" }).addTo(map);
map.zoomControl.setPosition("topright");
map.on("focus", () => map.scrollWheelZoom.enable());
map.on("blur", () => map.scrollWheelZoom.disable());

const outline = L.polygon([], { pane: "lines", className: "outline", interactive: false }).addTo(
  map,
);
let shown;
let framing; // the bounds to keep in view as the page's layout changes, until the reader moves

export function showMap({ region }) {
  const area = JSON.stringify([region.name, region.area]);
  if (area === shown) return;
  shown = area;
  const corners = region.area.coordinates[0];
  const edge = corners.map(([x, y]) => [Math.max(-POLE, Math.min(y, POLE)), x]);
  const box = L.latLngBounds(edge);
  const isWorld = box.getNorth() - box.getSouth() === 2 * POLE;
  const bounds = isWorld ? WORLD : box;
  outline.setLatLngs(isWorld ? [] : edge);
  byId("whole").onclick = () => frame(bounds);
  map.invalidateSize();
  frame(bounds);
  showGround(map);
}

export function frame(bounds) {
  map.fitBounds(bounds, { padding: [12, 12], animate: false });
  framing = bounds;
}

/** Where an epicentre or a place is drawn: on the copy of the Earth that is in view. */
export const spot = ({ latitude, longitude }) =>
  L.latLng(latitude, nearest(longitude, map.getCenter().lng));

/** A tooltip. Leaflet would read a string as markup. */
export const label = (where, text, options) =>
  L.tooltip({ direction: "top", opacity: 1, ...options })
    .setLatLng(where)
    .setContent(el("span", text));

map.on("movestart", () => (framing = null));
new ResizeObserver(() => {
  if (!byId("map").clientWidth) return;
  const kept = framing;
  map.invalidateSize({ animate: false });
  if (kept) frame(kept);
}).observe(byId("map"));
