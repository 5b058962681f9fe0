// Numbers and times in words. Chances read as they do in the API's own sentence.

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
export const MODELS = { lstm: "LSTM", etas: "ETAS" };

const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export const figure = (value, digits) =>
  value.toLocaleString("en", digits && { maximumSignificantDigits: digits });
export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const magnitude = (value) => (value === null ? "M?" : `M${value.toFixed(1)}`);
export const capital = (text) => text.replace(/^(?!b-)./, (first) => first.toUpperCase());
export const title = (region) => region.split(/[-_]/).map(capital).join(" ");
const clock = (time) => new Date(time).toISOString().slice(11, 16);
export const moment = (time) => `${DATE.format(new Date(time))}, ${clock(time)} UTC`;

/** Such as "71%" or "1 in 2,000"; never 0% or 100%. */
export function chance(probability) {
  if (probability > 0.99) return "over 99%";
  if (probability >= 0.02) return `${Math.round(100 * probability)}%`;
  if (probability < 1e-6) return "under 1 in 1,000,000";
  return `1 in ${figure(1 / probability, 2)}`;
}

export function againstNormal(ratio) {
  if (ratio >= 1.5) return `${figure(ratio, 2)} times normal`;
  return ratio > 1 / 1.5 ? "about normal" : "below normal";
}

/** Such as "3 min ago". `now` is the service's, never the browser's. */
export function age(time, now, isPast) {
  const ms = Date.parse(now) - Date.parse(time);
  return ms < 0 ? "just now" : `${duration(ms)} ${isPast ? "earlier" : "ago"}`;
}

function duration(ms) {
  if (ms < 60_000) return `${Math.floor(ms / 1000)} s`;
  if (ms < 2 * HOUR_MS) return `${Math.floor(ms / 60_000)} min`;
  return ms < 2 * DAY_MS ? `${Math.floor(ms / HOUR_MS)} h` : count(Math.floor(ms / DAY_MS), "day");
}

export function position({ latitude, longitude }) {
  const degrees = (value, sides) => `${Math.abs(value).toFixed(2)}°${sides[value < 0 ? 1 : 0]}`;
  return `${degrees(latitude, "NS")} ${degrees(longitude, "EW")}`;
}
