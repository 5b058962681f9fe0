// The region's forecast: what is expected, how unusual that is, and whether the data can be trusted.

import { byId, el, fill, table } from "./dom.js";
import { supplying, troubledFeeds } from "./notices.js";
import { againstNormal, age, capital, chance, expected, figure, moment, span } from "./words.js";

const ORIGINS = { simulated: "simulated", replay: "replayed" };
const STATUSES = { stale: "stale data", short_history: "short history" };
const DAMAGING = 5;

export function showForecast({ forecast, region, isPast }) {
  const { data, hours, start } = forecast;
  const from = el("small", `from ${moment(start)}`);
  const needsEvents = data.status === "stale" && data.origin === "live" && !isPast;
  fill("window", `${region.display_name}, ${span(hours, isPast)} `, from);
  fill("status", status(forecast, region, isPast));
  fill("advice", needsEvents && [el("h3", "What to do"), supplying(region)]);
  fill("chances", chances(forecast, region));
  fill("summary", forecast.summary);
  fill(
    "caveats",
    caveats(forecast, region, isPast).map((text) => el("p.caveat", text)),
  );
  fill("credit", credit(region));
  byId("board").classList.toggle("doubtful", data.status !== "current");
}

function status({ data, start }, region, isPast) {
  const isSound = data.status === "current";
  const limits = [ORIGINS[data.origin], isPast && "past time", STATUSES[data.status]];
  const state = limits.filter(Boolean).join(", ") || "live, data current";
  return [
    el(`span.state.${isSound ? data.origin : "unsound"}`, capital(state)),
    el("span.state.unsound.offline", "Not updating"),
    data.last_event
      ? el("span.age", `Last event ${age(data.last_event, start, isPast)}`)
      : `No earlier event of M${region.mc} or more`,
  ];
}

/** The whole magnitudes from about Mc + 1.5: smaller ones come all the time, and do no harm. */
export function rowsThatMatter({ probabilities }, { mc }) {
  const least = Math.min(Math.floor(mc + 1.5), DAMAGING);
  return probabilities.filter(({ magnitude }) => Number.isInteger(magnitude) && magnitude >= least);
}

export function chances(forecast, region) {
  const rows = rowsThatMatter(forecast, region).map((row) => [
    `M${row.magnitude}+`,
    el("strong", chance(row.probability)),
    [expected(row.expected), row.range[1] > 0 && [" ", el("span.note", `(${range(row)})`)]],
    [againstNormal(row.times_normal), bar(row.times_normal)],
  ]);
  const headings = ["Size", "Chance", "Expected (95% range)", "Against normal"];
  return el("div.chances", table(headings, rows));
}

const range = ({ range: [low, high] }) => `${figure(low)}–${figure(high)}`;

/** Logarithmic, from a tenth of normal to 10,000 times. The style sheet marks normal. */
function bar(ratio) {
  const filled = el("span");
  filled.style.width = `${Math.round(20 * Math.log10(10 * Math.max(ratio, 0.1)))}%`;
  return el("span.bar", filled);
}

function caveats({ data, start }, region, isPast) {
  const feeds = isPast ? [] : troubledFeeds(region);
  const isAboutFeeds = feeds.length > 0 && /\bfeed\b/i.test(data.reason);
  const isFittedOn = Date.parse(start) < Date.parse(region.bundle.span?.end);
  return [
    !isAboutFeeds && data.reason,
    ...feeds,
    ...data.notes,
    isPast && "Worked out afresh, from the earlier events as they now stand.",
    isFittedOn && "The model was fitted on data from after this time, which may flatter it.",
  ].filter(Boolean);
}

function credit({ bundle, pretrained }) {
  const kind = pretrained ? "The pretrained model" : "Model";
  return [
    `${kind} ${bundle.id}. `,
    bundle.credit && `Fitted on: ${bundle.credit.replace(/\.$/, "")}.`,
  ];
}
