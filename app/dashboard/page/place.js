// The forecast for a circle around a place that the reader has clicked, tapped or typed.

import { keeping } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { chances } from "./forecast.js";
import { frame, label, map, spot } from "./map.js";
import { panel } from "./panel.js";
import { mappedMagnitude } from "./rates.js";
import { choose } from "./view.js";
import { chance, figure, nearest, position, span } from "./words.js";

const DOUBLE_CLICK_MS = 250;

const [placeField, radiusField] = ["place", "radius_km"].map(byId);
const getPlace = keeping();
const drawn = L.layerGroup().addTo(map);
let shown, framed, clicked;

/** A radius that suits the region, from a volcano to the world. */
function usualRadiusKm({ area }) {
  const latitudes = area.coordinates[0].map(([, latitude]) => latitude);
  const height = Math.max(...latitudes) - Math.min(...latitudes);
  return height < 1 ? 5 : height < 4 ? 20 : height < 45 ? 50 : 200;
}

/** At once, and not when an answer comes: by then the reader may be typing another place. */
export const showPlace = ({ place }) => (placeField.value = place);

export const local = panel(
  "local",
  async (scene) => {
    const { view, region, forecast, at, ask } = scene;
    const radius_km = view.radius_km || usualRadiusKm(region);
    const choice = JSON.stringify([region.name, view.place, radius_km]);
    if (radiusField.dataset.shown !== String(radius_km))
      radiusField.value = radiusField.dataset.shown = radius_km;
    if (choice !== shown) {
      shown = choice;
      drawn.clearLayers();
    }
    if (!view.place) return () => fill("local-chances", el("p.note", "Or click or tap the map."));
    const wanted = { region: region.name, q: view.place };
    const place = await getPlace(JSON.stringify(wanted), "place", wanted);
    const { latitude, longitude } = place;
    const answer = await ask("forecast", {
      at,
      hours: forecast.hours,
      latitude,
      longitude,
      radius_km,
    });
    return () => {
      fill("local-chances", about(place, answer, scene), chances(answer, region));
      drawCircle(answer, mappedMagnitude(scene), choice);
    };
  },
  ({ view }) => [view.hours, view.place, view.radius_km],
);

function about({ name }, { circle, hours }, { isPast }) {
  const covered = `Only ${figure(100 * circle.covered, 2)}% of this circle is in the region and counted.`;
  return [
    el("h3", `Within ${figure(circle.radius_km)} km, ${span(hours, isPast)}`),
    el("p", name && [el("bdi", name), " "], el("span.note", position(circle))),
    circle.covered < 0.99 && el("p.caveat", covered),
  ];
}

function drawCircle({ circle, probabilities }, magnitude, choice) {
  const options = { pane: "chosen", className: "chosen", interactive: false };
  const ring = L.circle(spot(circle), { ...options, radius: 1000 * circle.radius_km });
  const row = probabilities.find((each) => each.magnitude === Number(magnitude));
  drawn.clearLayers().addLayer(ring);
  const bounds = ring.getBounds();
  const below = { direction: "bottom", permanent: true, className: "circled", pane: "chosen" };
  const text = row && `M${magnitude}+ here: ${chance(row.probability)}`;
  if (row) drawn.addLayer(label([bounds.getSouth(), spot(circle).lng], text, below));
  if (choice !== framed && !map.getBounds().contains(spot(circle))) frame(bounds.pad(1));
  framed = choice;
}

function chooseSpot({ lat, lng }) {
  const decimals = map.getZoom() > 9 ? 3 : 2;
  choose({ place: `${lat.toFixed(decimals)},${nearest(lng).toFixed(decimals)}` });
}

function chooseTyped() {
  const changes = { place: placeField.value.trim(), radius_km: radiusField.value };
  choose(changes.place ? changes : { place: "", radius_km: "" });
}

byId("place-form").addEventListener("submit", (event) => (event.preventDefault(), chooseTyped()));
radiusField.addEventListener(
  "change",
  () => placeField.value && radiusField.validity.valid && chooseTyped(),
);
placeField.addEventListener("input", () => placeField.value || chooseTyped());

map.on("click dblclick", ({ type, latlng }) => {
  clearTimeout(clicked);
  if (type === "click") clicked = setTimeout(chooseSpot, DOUBLE_CLICK_MS, latlng);
});
byId("map").addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target === byId("map")) chooseSpot(map.getCenter());
});
