// The period's earthquakes on the map, as rings through which the forecast shows.

import { byId, fill } from "./dom.js";
import { frame, label, map, spot } from "./map.js";
import { panel } from "./panel.js";
import { ageKeys, describe, largestOf, quakesOf } from "./quakes.js";
import { odds, rateAt } from "./rates.js";
import { count, magnitude, moment, nearest, position } from "./words.js";

const SPOT_PIXELS = 8;
const REACH_PIXELS = 3; // beyond a marker's edge, for the pointer

const pointed = label([0, 0], "", { className: "pointed", offset: [0, -8] });
const named = L.layerGroup().addTo(map);
let markers = new Map();
let quakes = [];
let region;

export const epicentres = panel(
  "epicentres",
  async (scene) => {
    const activity = await scene.activity();
    return () => {
      [quakes, region] = [quakesOf(activity), scene.region];
      drawMarkers();
      offerCloser(scene.driver);
      fill("map-caption", ageKeys(), caption(activity));
    };
  },
  ({ view }) => view.days,
);

/** A few events get larger markers than a crowd. */
function radiusOf({ magnitude }) {
  const least = quakes.length < 100 ? 3.5 : quakes.length < 400 ? 2.4 : 1.6;
  return Math.min(least * 1.5 ** (magnitude - region.mc), 18);
}

/** The largest of each spot, and its largest of the last hour: a crowd would hide the forecast. */
function uncrowded() {
  const spots = new Map();
  for (const quake of quakes) {
    const key = [
      map.project(spot(quake)).divideBy(SPOT_PIXELS).floor(),
      quake.kind === "new",
    ].join();
    spots.set(key, largestOf([spots.get(key) ?? quake, quake]));
  }
  return [...spots.values()].sort((a, b) => a.ms - b.ms);
}

function drawMarkers() {
  const earlier = markers;
  markers = new Map();
  for (const quake of uncrowded()) {
    const [where, radius] = [spot(quake), radiusOf(quake)];
    const id = [quake.ms, quake.kind, where, radius].join();
    const options = {
      radius,
      className: `quake ${quake.kind}`,
      pane: "quakes",
      interactive: false,
    };
    if (!markers.has(id))
      markers.set(id, earlier.get(id) ?? L.circleMarker(where, options).addTo(map));
    earlier.delete(id);
  }
  for (const marker of earlier.values()) marker.remove();

  const largest = largestOf(quakes);
  named.clearLayers();
  if (!largest) return;
  const beside = { direction: "auto", offset: [radiusOf(largest), 0], pane: "towns" };
  const text = magnitude(largest.magnitude);
  named.addLayer(label(spot(largest), text, { ...beside, className: "largest", permanent: true }));
}

/** Four rupture lengths around the event (Wells and Coppersmith 1994), and no less than 20 km. */
function offerCloser(driver) {
  const quake = driver ?? largestOf(quakes);
  const closer = byId("closer");
  closer.hidden = !quake;
  closer.textContent = driver ? "Sequence" : "Largest event";
  closer.onclick = () => {
    const reachKm = Math.max(4 * 10 ** (0.59 * quake.magnitude - 2.44), 20);
    frame(spot(quake).toBounds(2000 * Math.min(reachKm, 1500)));
  };
}

function caption({ total, start }) {
  return [
    `${count(total, "event")} of M${region.mc} or more since ${moment(start)}, sized by magnitude.`,
    total > 1 && " Where they crowd, only the larger are drawn.",
  ];
}

/** Of the markers under the pointer, the largest; under none, the forecast there. */
function point({ latlng, containerPoint }) {
  const isUnder = (quake) => {
    const where = [quake.latitude, nearest(quake.longitude, latlng.lng)];
    const distance = map.latLngToContainerPoint(where).distanceTo(containerPoint);
    return distance <= radiusOf(quake) + REACH_PIXELS;
  };
  const quake = byId("with-events").checked && largestOf(quakes.filter(isUnder));
  const rate = rateAt(latlng);
  if (!quake && !rate) return pointed.close();
  const here = position({ latitude: latlng.lat, longitude: latlng.lng });
  const text = quake ? describe(quake, region.magnitude_type) : `${here}: ${odds(rate)}`;
  pointed.getContent().textContent = text;
  pointed.setLatLng(latlng).openOn(map);
}

map.on("moveend", drawMarkers).on("mousemove", point);
map.on("mouseout movestart", () => pointed.close());
