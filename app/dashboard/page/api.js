// Reading the public API. Where reads are closed, the browser adds the key it asked its user for.

const PATIENCE_MS = 15_000;

/** The service understood the request, and `message` says what is wrong with it. */
export class Refusal extends Error {}

/** The service gave no answer, or failed. */
export class Outage extends Error {}

/** The browser holds no key that may read. */
export class SignedOut extends Outage {}

/** Relative to the page, so that a proxy may serve it under any prefix. */
export function address(path, parameters = {}) {
  const url = new URL(`v1/${path}`, location.origin + location.pathname);
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  url.search = new URLSearchParams(given);
  return url;
}

export async function get(path, parameters) {
  let response, answer;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    response = await fetch(address(path, parameters), { cache: "no-store", signal });
    answer = await response.text();
  } catch {
    throw new Outage("The service does not answer.");
  }
  const { ok, status } = response;
  if (ok) return JSON.parse(answer);
  if ([404, 409, 413, 422].includes(status)) throw new Refusal(JSON.parse(answer).detail);
  if ([401, 403].includes(status)) throw new SignedOut("The key was refused.");
  if ([429, 503].includes(status)) throw new Outage("The service is busy or unavailable.");
  throw new Outage(`The service fails with status ${status}.`);
}

/** A `get` that keeps its last answer until it is asked with another `key`. */
export function keeping() {
  let kept = {};
  return (key, ...request) => {
    if (kept.key !== key) {
      const mine = (kept = { key, answer: get(...request) });
      mine.answer.catch(() => delete mine.key);
    }
    return kept.answer;
  };
}

export const advisoryPath = ({ id }) => `events/${encodeURIComponent(id)}/advisory`;

/** The page to print. For the present it names no time, so that it is fresh when it is opened. */
export const advisoryPage = (quake, { region, at }) =>
  address(advisoryPath(quake), { region, at, format: "html" });
