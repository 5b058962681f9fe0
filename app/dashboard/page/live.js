// When to refresh: as soon as the stream tells of a change, and regularly whatever it does.

import { address } from "./api.js";

const REST_MS = 1000; // between two refreshes, however fast events come
const POLL_MS = 10_000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function follow(refresh) {
  let stream;
  let wake = () => {};

  for (const type of ["visibilitychange", "online", "offline"])
    addEventListener(type, () => wake());

  while (true) {
    const woken = new Promise((resolve) => (wake = resolve));
    // A hidden tab gives up its stream: a browser allows only six connections to one host.
    if (document.hidden) stream?.close();
    else if (!stream || stream.readyState === EventSource.CLOSED) stream = listen(() => wake());
    await refresh();
    await Promise.all([pause(REST_MS), Promise.race([woken, pause(POLL_MS)])]);
  }
}

function listen(wake) {
  const stream = new EventSource(address("stream"));
  for (const type of ["ready", "event", "forecast", "gap", "error"])
    stream.addEventListener(type, wake);
  return stream;
}
