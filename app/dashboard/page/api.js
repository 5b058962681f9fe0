// Reading the public API. Where reads are closed, the browser adds the key it asked its user for.

const PATIENCE_MS = 15_000;

/** The service understood the request, and `message` says what is wrong with it. */
export class Refusal extends Error {}

/** The service gave no answer, or failed. */
export class Outage extends Error {}

/** Relative to the page, so that a proxy may serve it under any prefix. */
export function address(path, parameters = {}) {
  const url = new URL(`v1/${path}`, location.origin + location.pathname);
  url.search = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return url;
}

export async function get(path, parameters, signal) {
  let response, answer;
  try {
    response = await fetch(address(path, parameters), {
      cache: "no-store",
      signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]),
    });
    answer = await response.json();
  } catch {
    throw new Outage("The service does not answer.");
  }
  if (response.ok) return answer;
  if ([404, 422].includes(response.status)) throw new Refusal(answer.detail);
  if (response.status === 401) throw new Outage("The key was refused: reload to enter another.");
  throw new Outage(`The service fails with status ${response.status}.`);
}

/** A `get` that keeps each answer for `lifeMs`, or until it is asked with another `key`. */
export function keeping(lifeMs) {
  let kept = {};
  return async (key, ...request) => {
    if (kept.key !== key || Date.now() > kept.until) {
      kept = { key, answer: await get(...request), until: Date.now() + lifeMs };
    }
    return kept.answer;
  };
}
