// The top of the page: what is expected, how unusual that is, and whether the data can be trusted.

import { byId, el, fill, table } from "./dom.js";
import { againstNormal, age, capital, chance, count, moment, title } from "./words.js";

const ORIGINS = { simulated: "simulated", replay: "replayed" };
const STATUSES = { stale: "stale data", short_history: "short history" };

export function showForecast(forecast, region, isPast) {
  const { data, hours, start } = forecast;
  const period = hours === 168 ? "1 week" : count(hours, "hour");
  const span = isPast ? period : `next ${period.replace(/^1 /, "")}`;
  fill("window", `${title(region.name)}, ${span} `, el("small", `from ${moment(start)}`));
  fill("status", status(forecast, region, isPast));
  fill("chances", chances(forecast, region.mc));
  fill("summary", forecast.summary);
  fill(
    "caveats",
    caveats(forecast, region, isPast).map((text) => el("p.caveat", text)),
  );
  const { id, credit } = region.bundle;
  fill("credit", `Model ${id}. `, credit && `Fitted on: ${credit}.`);
  byId("forecast").classList.toggle("doubtful", data.status !== "current");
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

/** The whole magnitudes from about Mc + 1.5: smaller ones come all the time. */
function chances(forecast, mc) {
  const least = Math.floor(mc + 1.5);
  const matters = ({ magnitude }) => Number.isInteger(magnitude) && magnitude >= least;
  const rows = forecast.probabilities
    .filter(matters)
    .map((level) => [
      `M${level.magnitude}+`,
      el("strong", chance(level.probability)),
      [againstNormal(level.times_normal), bar(level.times_normal)],
    ]);
  return table(["Size", "Chance", "Against normal"], rows);
}

/** Logarithmic, from a tenth of normal to 10,000 times. The style sheet marks normal. */
function bar(ratio) {
  const filled = el("span");
  filled.style.width = `${Math.round(20 * Math.log10(10 * Math.max(ratio, 0.1)))}%`;
  return el("span.bar", filled);
}

function caveats({ data, start }, { bundle, feeds }, isPast) {
  const isFittedOn = Date.parse(start) < Date.parse(bundle.span.end);
  const troubled = isPast ? [] : feeds.filter((feed) => feed.status !== "ok");
  return [
    data.reason,
    ...data.notes,
    ...troubled.map(
      ({ name, status, read_until: until }) =>
        `Feed ${name} is ${status}, and read up to ${moment(until)}.`,
    ),
    isPast && "Worked out afresh, from the earlier events as they now stand.",
    isFittedOn && "The model was fitted on data from after this time, which flatters it.",
  ].filter(Boolean);
}
