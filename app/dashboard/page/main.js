// Fetches what the view asks for and hands it to the panels, the forecast first.

import { get, keeping, Outage, Refusal } from "./api.js";
import { showBanners, showConnected, showDisconnected } from "./banners.js";
import { byId } from "./dom.js";
import { LISTED, showEvents } from "./events.js";
import { showForecast } from "./forecast.js";
import { follow } from "./live.js";
import { showMap } from "./map.js";
import { showBoard, showNoEvents, showNoModel, showRefusal } from "./notices.js";
import { showModels, showRules, showTree } from "./reasons.js";
import { showScores } from "./scores.js";
import { showTimeline } from "./timeline.js";
import { currentView, onViewChange, showChoices, showTime } from "./view.js";
import { MODELS } from "./words.js";

const getLand = keeping(Infinity);
const getScores = keeping(60_000);
let latest = new AbortController();

async function refresh() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  try {
    await show(currentView(), signal);
    if (!signal.aborted) showConnected();
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Refusal) {
      showRefusal(error.message);
      showConnected();
    } else {
      showDisconnected(error.message);
      if (!(error instanceof Outage)) reportError(error);
    }
  }
}

async function show(view, signal) {
  const { regions } = await get("regions", {}, signal);
  view.region ||= regions[0]?.name;
  showChoices(view, regions);
  if (!regions.length) return showNoModel();
  const region = regions.find(({ name }) => name === view.region);
  if (!region) throw new Refusal(`There is no region “${view.region}”.`);
  if (!region.events) return showNoEvents(region);

  const { at, hours } = view;
  const forecast = await get("forecast", { region: region.name, at, hours }, signal);
  showTime(at && forecast.start);
  showBanners(forecast, Boolean(at));
  showForecast(forecast, region, Boolean(at));
  showBoard();
  await showPanels(view, region, forecast, signal);
}

async function showPanels(view, region, forecast, signal) {
  const ask = (path, parameters) => get(path, { region: region.name, ...parameters }, signal);
  const { start: at, hours } = forecast;
  const model = Object.keys(MODELS).find((name) => name !== forecast.model);
  const subject = `${region.name} ${region.bundle.id}`;
  const [activity, { events }, rival, tree, { features }, land, { scores }] = await Promise.all([
    ask("activity", { at, days: view.days }),
    ask("events", { end: view.at && at, order: "newest", limit: LISTED }),
    ask("forecast", { at, hours, model }),
    ask("tree", { at }),
    ask("features", { at }),
    getLand(subject, "land", { region: region.name }, signal),
    getScores(subject + view.at, "scores", { region: region.name, end: view.at }, signal),
  ]);
  const issued = await ask("forecasts/timeline", { start: activity.start, end: at });

  showEvents(events, activity, region, Boolean(view.at));
  showRules(forecast, scores[0]);
  showTree(tree, features);
  showModels(forecast, rival);
  showMap(activity, region, land);
  showTimeline(activity, region, issued);
  showScores(scores[0], region);
  byId("panels").ariaBusy = null;
}

onViewChange(() => {
  byId("panels").ariaBusy = "true";
  refresh();
});
follow(refresh);
