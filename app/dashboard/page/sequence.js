// A sequence in progress: its event, the chances in its zone, how they fall, and its advisory.

import { advisoryPage, advisoryPath, keeping } from "./api.js";
import { draw, line, plot, ticks } from "./chart.js";
import { byId, el, fill, link, svg, table } from "./dom.js";
import { rowsThatMatter } from "./forecast.js";
import { panel } from "./panel.js";
import { age, capital, chance, figure, moment, position, size } from "./words.js";

const WINDOWS = ["hour", "day", "week", "month"];

const getAdvisory = keeping();

export function showDriver({ driver, at, region, view, isPast }) {
  byId("sequence").hidden = !driver;
  if (!driver) return;
  const [counted, reported] = size(driver, region.magnitude_type).split(/(?= \()/);
  const place = el("bdi", driver.place || position(driver));
  const name = [counted, reported && el("span.note", reported), ", ", place];
  fill(
    "driver",
    Object.assign(el("h2", el("small", "Sequence in progress "), name), { id: "sequence-title" }),
    el("p.note", moment(driver.time), el("span.age", ", ", age(driver.time, at, isPast))),
    link("a.button", advisoryPage(driver, view), "Advisory"),
  );
}

export const outlook = panel(
  "outlook",
  async ({ driver, region, at, state }) => {
    if (!driver) return () => {};
    const parameters = { region: region.name, at };
    const advisory = await getAdvisory(state + driver.id, advisoryPath(driver), parameters);
    return () => {
      fill("aftershocks", aftershocks(advisory, region));
      fill("decay-title", `How the daily chance of M${advisory.decay.magnitude}+ should fall`);
      draw("decay", (width, height) => decay(advisory.decay, width, height));
    };
  },
  ({ driver }) => driver?.id,
);

/** The magnitudes just under the event's own, and one larger than it. */
function aftershocks({ windows, zone, event }, region) {
  const shown = windows.filter(({ label }) => WINDOWS.includes(label));
  const columns = shown.map((window) => [
    ...rowsThatMatter(window, region)
      .filter((row) => row.magnitude < event.magnitude)
      .slice(-3),
    window.larger,
  ]);
  const rows = columns[0].map((row, number) => [
    row === shown[0].larger ? "Larger" : `M${row.magnitude}+`,
    ...columns.map((column) => el("strong", chance(column[number].probability))),
  ]);
  return [
    el("h3", `The chance of another within ${figure(zone.radius_km, 2)} km`),
    table(["Size", ...shown.map(({ label }) => capital(label))], rows),
  ];
}

function decay({ days }, width, height) {
  const month = days.filter(({ day }) => day <= 30);
  const top = Math.max(...month.map(({ probability }) => probability));
  const { x, y, frame } = plot({
    box: [38, 8, width - 26, height - 20],
    across: [0, month.at(-1).day],
    up: [0, top],
    xTicks: [0, 7, 14, 21, 28].map((day) => [day, day ? `day ${day}` : "now"]),
    yTicks: ticks(0, top, 2).map((share) => [share, `${figure(100 * share, 2)}%`]),
  });
  const points = month.map(({ day, probability }) => [x(day), y(probability)]);
  const dots = month.map(({ day, probability }, row) => {
    const [cx, cy] = points[row];
    return svg(
      "circle.lstm",
      { cx, cy, r: 2 },
      svg("title", {}, `Day ${day}: ${chance(probability)}`),
    );
  });
  const ground = [
    [x(month.at(-1).day), y(0)],
    [x(0), y(0)],
  ];
  return [frame, line("band", [[...points, ...ground]]), line("lstm", [points]), dots];
}
