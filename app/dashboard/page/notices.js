// What stands in the forecast's place when there is none, and how to get one.

import { showBanners, showConnected } from "./banners.js";
import { byId, el, fill, link } from "./dom.js";
import { addressOf } from "./view.js";
import { capital, clock, moment } from "./words.js";

const command = (purpose, text) => [el("p", purpose), el("pre", el("code", text))];
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? el("code", part) : part));
const present = ({ name }, text) => el("p", link("a", addressOf({ region: name }), text));

export function showBoard(isShown = true) {
  byId("board").hidden = !isShown;
  byId("board").ariaBusy = null;
  byId("notice").hidden = isShown;
}

export function showNoRegion() {
  notice(
    null,
    "No region yet",
    command(
      "Name a region and its south, north, west and east edges. It needs no fit:",
      "quakecast region add greece --area 34,42,19,29",
    ),
    command("Then follow an agency there:", "quakecast feed add emsc --region greece"),
    command(
      "Or serve the model that was fitted for Italy:",
      "quakecast activate italy --region italy",
    ),
    command("Or look around first, on simulated events:", "quakecast demo --port 8001"),
  );
}

/** A region with no events, or with too few to find its Mc. */
export function showWaiting(region) {
  const why =
    region.problem ??
    `None of M${region.mc} or more is on record in its area, so there is no forecast yet.`;
  notice(
    region,
    `${region.display_name} is waiting for events`,
    el("p", withCode(why)),
    troubledFeeds(region).map((text) => el("p.caveat", text)),
    supplying(region),
  );
}

/** One line for each feed that is not well. */
export function troubledFeeds({ feeds }) {
  const line = ({ name, status, problem, read_until: until, next_poll: next }) =>
    `Feed ${name} is ${status}${problem ? `: ${problem.replace(/\.$/, "")}` : ""}. ` +
    `It is read up to ${moment(until)}, and the next try is at ${clock(next)} UTC.`;
  return feeds.filter(({ status }) => status !== "ok").map(line);
}

/** The commands that bring a region its events. */
export function supplying({ name, feeds }) {
  const following = `quakecast feed add ${name === "italy" ? "ingv" : "usgs"} --region ${name}`;
  return [
    feeds.length
      ? command("See how the feeds are doing:", "quakecast feed list")
      : command("No feed supplies this region. Follow an agency:", following),
    command("Or import the missing events from a file:", "quakecast import catalog.csv"),
  ];
}

export function showUnknownRegion(name, regions) {
  const others = regions.map((each) => present(each, `Show ${each.display_name}`));
  notice(null, "This view cannot be shown", el("p", `There is no region “${name}”.`), others);
}

export function showRefusal(cause, region) {
  const back = present(region, "Show the present forecast");
  notice(region, "This view cannot be shown", el("p", withCode(capital(cause))), back);
}

export function showUnreachable() {
  notice(null, "Not loaded yet", el("p", "This view appears when the service answers."));
}

export function showSignedOut() {
  notice(
    null,
    "Signed out",
    el("p", "The browser’s key is no longer accepted, or is one that may only send events."),
    el("p", link("a.button", location.search || "?", "Sign in")),
  );
  showConnected();
}

function notice(region, heading, ...content) {
  fill("notice", el("h2", heading), content);
  fill("credit");
  showBanners({ data: region?.data }, region);
  showBoard(false);
}
