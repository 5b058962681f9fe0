// How the forecasts on record turned out; until enough are, how the model did when held out.

import { keeping } from "./api.js";
import { draw, key, line, plot } from "./chart.js";
import { byId, el, fill, svg, table } from "./dom.js";
import { panel } from "./panel.js";
import { chance, count, figure, modelName, moment, period } from "./words.js";

const TICKS = [0, 0.01, 0.1, 0.25, 0.5, 1];
const FEW_CASES = 10;
const KINDS = { hourly: "Hourly forecasts", daily: "Daily forecasts", advisory: "Advisories" };

const getScores = keeping();
const isScored = (scores) => Object.keys(scores?.models ?? {}).length > 0;
const signed = (value) =>
  value
    .toFixed(3)
    .replace(/^(?=\d)/, "+")
    .replace("-", "−");
const expected = (mean) => (mean < 10 ? figure(mean, 2) : figure(Math.round(mean)));
const expecting = (models) => models.map(([name]) => `${modelName(name)} expected`);
const lookOf = (model) => (model === "etas" ? "etas" : "lstm");

export const record = panel("record", async ({ region, at, minute, isPast }) => {
  const parameters = { region: region.name, at: isPast ? at : `${at.slice(0, 16)}Z` };
  const { scores } = await getScores(minute, "scores", parameters);
  return () => showScores(scores[0], region.bundle.scores);
});

function showScores(board, heldOut) {
  const isFallback = !isScored(board) && isScored(heldOut?.scores);
  const scores = isFallback ? heldOut.scores : board;
  fill(
    "verdict",
    el("p", board.summary),
    el("p.note", dates(board), omissions(board)),
    isFallback &&
      el(
        "p.caveat",
        `Below instead: the model’s own test on ${count(scores.windows, "held-out hour")}, from `,
        `${moment(heldOut.start)} to ${moment(heldOut.end)}.`,
      ),
  );
  fill("horizons", board.horizons.filter(({ windows }) => windows > 0).map(horizon));
  byId("scored").hidden = !isScored(scores);
  if (!isScored(scores)) return;

  const models = Object.entries(scores.models);
  fill("gains", gains(models));
  fill("counts", counts(models));
  fill(
    "reliability-key",
    models.map(([name]) => key(lookOf(name), modelName(name))),
  );
  draw("reliability", (width, height) => reliability(models, width, height));
}

const dates = ({ as_of: asOf, scored_start: start, scored_end: end }) => [
  `As of ${moment(asOf)}. `,
  start && `Scored: the hours from ${moment(start)} to ${moment(end)}. `,
];

/** One kind of record: how many earthquakes it expected, and how well it timed and placed them. */
function horizon({ trigger, hours, windows, model, models, events, place }) {
  const rows = (events[model] ?? [])
    .filter(({ magnitude }) => Number.isInteger(magnitude))
    .slice(0, 3)
    .map((level) => [`M${level.magnitude}+`, figure(level.observed), expected(level.expected)]);
  const gains = [
    ["Gain over ETAS", trigger !== "hourly" && model !== "etas" && models[model]?.gain_over_etas],
    ["Gain of its maps over the background map", place?.gain_over_background],
  ].filter(([, measured]) => measured);
  return el(
    "div",
    el(
      "h3",
      `${KINDS[trigger] ?? trigger}, ${period(hours)} `,
      el("span.note", `(${figure(windows)} scored)`),
    ),
    table(["Earthquakes", "Observed", "Expected"], rows),
    gains.map(([name, measured]) => el("p.note", `${name}: `, gain(measured))),
  );
}

function gain(measured) {
  const { value, low, high } = measured;
  return [
    el("strong", signed(value)),
    el("span.note.interval", `${signed(low)} to ${signed(high)}`),
  ];
}

function omissions({ left_out: { stale, unobserved, superseded }, missing_hours: missing }) {
  return [
    stale + unobserved > 0 && `${count(stale + unobserved, "hour")} left out for stale data. `,
    superseded > 0 && `${count(superseded, "hour")} left out because an event was corrected. `,
    missing > 0 && `${count(missing, "hour")} without a forecast.`,
  ];
}

function gains(models) {
  const rows = models.map(([name, score]) => [
    modelName(name),
    gain(score.gain_over_constant),
    name === "etas" ? "" : gain(score.gain_over_etas),
  ]);
  return [
    el("h3", "Information gain"),
    table(["Model", "Over a constant rate", "Over ETAS"], rows),
    el("p.note", "Nats per hour that had an event, with a 95% interval. Above zero is better."),
  ];
}

function counts(models) {
  const rows = models[0][1].counts.map((level, row) => [
    `M${level.magnitude}+`,
    el("strong", figure(level.observed)),
    ...models.map(([, score]) => expected(score.counts[row].forecast)),
  ]);
  return [
    el("h3", "Hours that reached a magnitude"),
    table(["Size", "Observed", ...expecting(models)], rows),
  ];
}

/** Square-root axes give room to small chances and, unlike logarithmic ones, have a zero. */
function reliability(models, width, height) {
  const marks = TICKS.map((share) => [Math.sqrt(share), share ? `${100 * share}%` : "0"]);
  const { x, y, frame } = plot({
    box: [56, 8, width - 20, height - 38],
    ...{ across: [0, 1], up: [0, 1], xTicks: marks, yTicks: marks },
    title: "Came true",
  });
  const curve = ([name, { reliability: bins }]) => {
    const points = bins.map((bin) => [x(Math.sqrt(bin.forecast)), y(Math.sqrt(bin.observed))]);
    const dots = bins.map(({ forecast, observed, cases }, row) => {
      const [cx, cy] = points[row];
      const outcome = `${figure(Math.round(observed * cases))} of ${count(cases, "time")}`;
      const title = svg("title", {}, `${chance(forecast)}: came true ${outcome}`);
      return svg(`circle.${lookOf(name)}`, { cx, cy, r: cases < FEW_CASES ? 1.5 : 3.5 }, title);
    });
    return [line(lookOf(name), [points.filter((_, row) => bins[row].cases >= FEW_CASES)]), dots];
  };
  return [
    frame,
    svg("text.title", { x: x(0.5), y: height - 4 }, "Forecast chance"),
    svg("line.diagonal", { x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
    models.map(curve),
  ];
}
