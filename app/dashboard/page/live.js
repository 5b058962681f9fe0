// When to refresh: as soon as the stream tells of a change, and regularly whatever it does.

import { address } from "./api.js";

const REST_MS = 1000; // between two refreshes, however fast events come
const POLL_MS = 10_000;
const SIGNED_OUT_MS = 300_000; // wrong keys are counted against everyone at the same address

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `refresh()` resolves to whether the service accepts the browser's key. */
export async function follow(refresh) {
  let stream;
  let wake = () => {};

  for (const type of ["visibilitychange", "online", "offline"])
    addEventListener(type, () => wake());

  while (true) {
    const woken = new Promise((resolve) => (wake = resolve));
    const isSignedIn = await refresh();
    // A hidden tab gives up its stream: a browser allows only six connections to one host.
    if (document.hidden || !isSignedIn) stream?.close();
    else if (!stream || stream.readyState === EventSource.CLOSED) stream = listen(() => wake());
    const due = Promise.race([woken, pause(isSignedIn ? POLL_MS : SIGNED_OUT_MS)]);
    await Promise.all([pause(REST_MS), due]);
  }
}

function listen(wake) {
  const stream = new EventSource(address("stream"));
  for (const type of ["ready", "event", "forecast", "gap"]) stream.addEventListener(type, wake);
  // A stream that broke is news. One that was refused is tried again at the next regular refresh.
  stream.addEventListener("error", () => stream.readyState === EventSource.CLOSED || wake());
  return stream;
}
