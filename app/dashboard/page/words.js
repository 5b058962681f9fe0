// Numbers, times and places in words.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const MODELS = { lstm: "LSTM", etas: "ETAS" };
const PERIODS = { 168: "1 week", 720: "30 days", 8760: "1 year" };
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export const figure = (value, digits) =>
  value.toLocaleString("en", digits && { maximumSignificantDigits: digits });
export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.replace(/^(?!b-|\w+:)./, (first) => first.toUpperCase());
export const modelName = (name) => MODELS[name] ?? name;
export const period = (hours) => PERIODS[hours] ?? count(hours, "hour");
export const clock = (time) => new Date(time).toISOString().slice(11, 16);
export const date = (time) => DATE.format(new Date(time));
export const moment = (time) => `${date(time)}, ${clock(time)} UTC`;

/** Such as "next hour", or for a past time "1 hour". */
export const span = (hours, isPast) =>
  isPast ? period(hours) : `next ${period(hours).replace(/^1 /, "")}`;

/** Always a percentage, so that a column compares at a glance; never 0% or 100%. */
export function chance(probability) {
  if (probability > 0.99) return ">99%";
  if (probability >= 0.02) return `${Math.round(100 * probability)}%`;
  return probability < 1e-5 ? "<0.001%" : `${figure(100 * probability, 2)}%`;
}

export const expected = (mean) => (mean < 0.001 ? "<0.001" : figure(mean, 2));

export function againstNormal(ratio) {
  if (ratio >= 1.5) return `${figure(ratio, 2)} times normal`;
  return ratio > 1 / 1.5 ? "about normal" : "below normal";
}

export const magnitude = (value, type) =>
  value === null ? "M?" : `${type ? `${type} ` : "M"}${value.toFixed(1)}`;

/** Such as "Mw 5.7 (reported ML 5.5)", where `scale` is the region's. */
export function size(
  { magnitude: counted, reported_magnitude: value, magnitude_type: type },
  scale,
) {
  const reported = magnitude(value, type);
  if (magnitude(counted) === magnitude(value)) return reported;
  return `${magnitude(counted, scale)} (reported ${reported})`;
}

/** Such as "3 min ago". `now` is the service's, never the browser's. */
export function age(time, now, isPast) {
  const ms = Date.parse(now) - Date.parse(time);
  return ms <= 0 ? `${duration(-ms)} ahead` : `${duration(ms)} ${isPast ? "earlier" : "ago"}`;
}

function duration(ms) {
  if (ms < MINUTE_MS) return `${Math.floor(Math.abs(ms) / 1000)} s`;
  if (ms < 2 * HOUR_MS) return `${Math.floor(ms / MINUTE_MS)} min`;
  return ms < 2 * DAY_MS ? `${Math.floor(ms / HOUR_MS)} h` : count(Math.floor(ms / DAY_MS), "day");
}

/** The same meridian, within 180 degrees of `middle`. */
export const nearest = (longitude, middle = 0) =>
  longitude - 360 * Math.round((longitude - middle) / 360);

/** Such as "178.5°W", where `sides` is "EW". */
export function degrees(value, sides, decimals) {
  const angle = Math.abs(nearest(value)).toFixed(decimals);
  return `${angle}°${angle % 180 ? sides[nearest(value) < 0 ? 1 : 0] : ""}`;
}

export const position = ({ latitude, longitude }) =>
  `${degrees(latitude, "NS", 2)} ${degrees(longitude, "EW", 2)}`;
