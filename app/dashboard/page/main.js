// Fetches the forecast that the view asks for, then has every panel show that same moment.

import { get, Outage, Refusal, SignedOut } from "./api.js";
import { showBanners, showConnected, showDisconnected } from "./banners.js";
import { byId } from "./dom.js";
import { epicentres } from "./epicentres.js";
import { listing } from "./events.js";
import { showForecast } from "./forecast.js";
import { follow, pause } from "./live.js";
import { showMap } from "./map.js";
import * as notices from "./notices.js";
import { local, showPlace } from "./place.js";
import { rates } from "./rates.js";
import { path, rivals, showRules } from "./reasons.js";
import { record } from "./scores.js";
import { outlook, showDriver } from "./sequence.js";
import { timeline } from "./timeline.js";
import { currentView, onViewChange, settle, showChoices, showNow, showTime } from "./view.js";

const PANELS = [outlook, rates, epicentres, local, listing, timeline, path, rivals, record];
const SLOW_MS = 3000; // the next forecast waits no longer than this for a panel

let turns = 0;
let outages = 0;
let shown;

const question = ({ region, hours, at }) => JSON.stringify([region, hours, at]);

async function refresh() {
  const turn = ++turns;
  const view = currentView();
  try {
    const show = await load(view);
    if (turn !== turns) return true;
    const drawing = show();
    showConnected();
    await drawing;
  } catch (error) {
    if (turn === turns) fail(error, view);
    return !(error instanceof SignedOut);
  }
  return true;
}

function fail(error, view) {
  outages++;
  if (error instanceof SignedOut) return notices.showSignedOut();
  if (shown !== question(view) || byId("board").hidden) notices.showUnreachable();
  showDisconnected(error.message);
  if (!(error instanceof Outage)) reportError(error);
}

/** Resolves to a function that shows the forecast, or what stands in its place. */
async function load(view) {
  const { regions, now } = await get("regions");
  if (!currentView().region && regions.length) settle({ region: regions[0].name });
  view.region ||= currentView().region;
  showChoices(view, regions);
  showNow(now);
  const region = regions.find(({ name }) => name === view.region);
  if (!regions.length) return notices.showNoRegion;
  if (!region) return () => notices.showUnknownRegion(view.region, regions);
  if (region.mc === null || (!region.events && !region.problem))
    return () => notices.showWaiting(region);
  try {
    const { at, hours } = view;
    const forecasts = [...new Set([hours, "1"])].map((hours) =>
      get("forecast", { region: region.name, at, hours }),
    );
    const [forecast, nextHour] = await Promise.all(forecasts);
    // A sequence is in progress even if it is lost among the earthquakes of a long horizon.
    const driver = forecast.driver ?? nextHour?.driver;
    return () => showBoard({ ...sceneOf(view, region, forecast), driver });
  } catch (error) {
    if (error instanceof Refusal) return () => notices.showRefusal(error.message, region);
    throw error;
  }
}

/** All that a panel needs. What it asks for is pinned to the moment at which the forecast starts. */
function sceneOf(view, region, forecast) {
  const { start: at, data, bundle, probabilities } = forecast;
  const ask = (route, parameters) => get(route, { region: region.name, ...parameters });
  const source = [region.name, region.mc, region.area, bundle, data.origin];
  const minute = JSON.stringify([source, outages, view.at, at.slice(0, 16)]);
  let activity;
  return {
    ...{ view, region, forecast, at, ask, source },
    isPast: Boolean(view.at),
    activity: () => (activity ??= ask("activity", { at, days: view.days })),
    // Costly answers are kept for as long as one of these two stays the same.
    minute,
    state: [minute, region.events, data.status, probabilities[0].expected.toPrecision(2)].join(),
  };
}

/**
 * A live forecast is shown at once, and each panel as it comes. In a replay, hours can pass between
 * two refreshes, so the whole page waits and changes together.
 */
async function showBoard(scene) {
  const turn = turns;
  const isShown = shown === question(scene.view) && !byId("board").hidden;
  const isTogether = isShown && scene.forecast.data.origin === "replay";
  if (!isTogether) showTop(scene);
  let giveCue;
  const cue = isTogether && new Promise((resolve) => (giveCue = resolve));
  await Promise.race([Promise.all(PANELS.map((each) => each.update(scene, cue))), pause(SLOW_MS)]);
  if (isTogether && turn === turns) showTop(scene);
  if (turn === turns) for (const each of PANELS) each.markIfBehind();
  giveCue?.();
}

function showTop(scene) {
  shown = question(scene.view);
  showTime(scene.isPast ? scene.at : "");
  showBanners(scene.forecast, scene.region, scene.isPast);
  showDriver(scene);
  showForecast(scene);
  showRules(scene);
  notices.showBoard();
  showMap(scene);
}

showPlace(currentView());
onViewChange(() => {
  showPlace(currentView());
  if (shown !== question(currentView())) byId("board").ariaBusy = "true";
  refresh();
});
follow(refresh);
