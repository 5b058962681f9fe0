// How the forecasts on record turned out; until enough are, how the model did when held out.

import { byId, el, fill, table } from "./dom.js";
import { axis, colour, draw } from "./plot.js";
import { chance, count, figure, MODELS, moment } from "./words.js";

const TICKS = [0, 0.01, 0.1, 0.25, 0.5, 1];
const LOOKS = { lstm: ["accent", "circle", "solid"], etas: ["new", "square-open", "dot"] };

const isScored = (scores) => Boolean(scores?.models.etas);
const signed = (value) =>
  value
    .toFixed(3)
    .replace(/^(?=\d)/, "+")
    .replace("-", "−");

export function showScores(record, region) {
  const heldOut = region.bundle.scores;
  const isFallback = !isScored(record) && isScored(heldOut?.scores);
  const scores = isFallback ? heldOut.scores : record;
  fill(
    "verdict",
    el("p", record.summary, " ", el("span.note", omissions(record))),
    isFallback &&
      el(
        "p.caveat",
        `Below instead: the model’s own test on ${count(scores.windows, "held-out hour")}, from `,
        `${moment(heldOut.start)} to ${moment(heldOut.end)}.`,
      ),
  );
  byId("scored").hidden = !isScored(scores);
  if (!isScored(scores)) return;

  const models = Object.entries(scores.models);
  fill("gains", gains(models));
  fill("counts", counts(models));
  draw("reliability", () => reliability(models));
}

function omissions({ left_out: { stale, unobserved }, missing_hours: missing }) {
  return [
    stale + unobserved > 0 && `${count(stale + unobserved, "window")} left out for stale data. `,
    missing > 0 && `${count(missing, "hour")} without a forecast.`,
  ];
}

function gains(models) {
  const cell = ({ value, low, high }) => [
    el("strong", signed(value)),
    el("span.note.interval", `${signed(low)} to ${signed(high)}`),
  ];
  const rows = models.map(([name, score]) => [
    MODELS[name],
    cell(score.gain_over_constant),
    name === "etas" ? "" : cell(score.gain_over_etas),
  ]);
  return [
    el("h3", "Information gain"),
    table(["Model", "Over a constant rate", "Over ETAS"], rows),
    el("p.note", "Nats per hour that had an event, with a 95% interval. Above zero is better."),
  ];
}

function counts(models) {
  const expected = (hours) => (hours < 10 ? figure(hours, 2) : figure(Math.round(hours)));
  const rows = models[0][1].counts.map((level, row) => [
    `M${level.magnitude}+`,
    el("strong", figure(level.observed)),
    ...models.map(([, score]) => expected(score.counts[row].forecast)),
  ]);
  return [
    el("h3", "Hours that reached a magnitude"),
    table(["Size", "Observed", ...models.map(([name]) => MODELS[name])], rows),
  ];
}

/** Square-root axes give room to small chances and, unlike logarithmic ones, have a zero. */
function reliability(models) {
  const scale = (title) =>
    axis({
      title,
      range: [-0.04, 1.1],
      tickvals: TICKS.map(Math.sqrt),
      ticktext: TICKS.map((share) => (share ? `${100 * share}%` : "0")),
      tickangle: 0,
      fixedrange: true,
    });
  const curve = ([name, { reliability: bins }]) => {
    const [shade, symbol, dash] = LOOKS[name];
    return {
      name: MODELS[name],
      mode: "lines+markers",
      x: bins.map((bin) => Math.sqrt(bin.forecast)),
      y: bins.map((bin) => Math.sqrt(bin.observed)),
      text: bins.map(
        ({ forecast, observed, cases }) =>
          `${chance(forecast)}: came true ${figure(Math.round(observed * cases))} of ${count(cases, "time")}`,
      ),
      hoverinfo: "text",
      marker: { symbol, size: 7 },
      line: { color: colour(shade), width: 1.4, dash },
    };
  };
  const line = { color: colour("muted"), width: 1 };
  const diagonal = { type: "line", x0: 0, y0: 0, x1: 1, y1: 1, layer: "below", line };
  return {
    data: models.map(curve),
    layout: { xaxis: scale("Forecast chance"), yaxis: scale("Came true"), shapes: [diagonal] },
  };
}
