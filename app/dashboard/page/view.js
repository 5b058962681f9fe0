// What the reader has chosen to see. The URL holds it; the controls show and change it.

import { byId, fill } from "./dom.js";
import { count, moment, period } from "./words.js";

const DEFAULTS = {
  region: "",
  hours: "1",
  days: "7",
  at: "",
  magnitude: "",
  place: "",
  radius_km: "",
};
const HOURS = [1, 3, 5, 24, 168, 720, 8760];
const DAYS = [1, 7, 30, 365];

const [past, date, time] = ["past", "date", "time"].map(byId);
let listener;
let serviceNow;

export function currentView() {
  const query = new URLSearchParams(location.search);
  const chosen = ([name, usual]) => [name, query.get(name) || usual];
  return Object.fromEntries(Object.entries(DEFAULTS).map(chosen));
}

export function addressOf(view) {
  const chosen = Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name]);
  return `?${new URLSearchParams(chosen)}`.replaceAll("%3A", ":").replaceAll("%2C", ",");
}

export function choose(changes) {
  const address = addressOf({ ...currentView(), ...changes });
  if (address === addressOf(currentView())) return;
  history.pushState(null, "", address);
  listener();
}

/** Write a default into the URL, so that the page and its links do not change when it does. */
export function settle(changes) {
  history.replaceState(null, "", addressOf({ ...currentView(), ...changes }));
}

export function onViewChange(changed) {
  listener = changed;
  byId("region").addEventListener("change", ({ target }) =>
    choose({ region: target.value, magnitude: "", place: "", radius_km: "" }),
  );
  for (const name of ["hours", "days", "magnitude"]) {
    byId(name).addEventListener("change", ({ target }) => choose({ [name]: target.value }));
  }
  addEventListener("popstate", listener);
  watchPastTime();
}

/** A time that is picked counts at once. One that is typed counts when the typing is over. */
function watchPastTime() {
  let isTyping = false;
  let isEdited = false;

  function submit() {
    isEdited = false;
    const at =
      date.value || time.value ? `${date.value || date.max}T${time.value || "00:00"}Z` : "";
    const trouble = troubleWith(at);
    fill("past-trouble", trouble);
    if (!trouble) choose({ at });
  }

  past.addEventListener("keydown", () => (isTyping = true));
  past.addEventListener("pointerdown", () => (isTyping = false));
  past.addEventListener("change", () => (isTyping ? (isEdited = true) : submit()));
  past.addEventListener("focusout", ({ relatedTarget }) => {
    if (isEdited && !past.contains(relatedTarget)) submit();
  });
  past.addEventListener("submit", (event) => (event.preventDefault(), submit()));
  byId("now").addEventListener("click", () => (past.reset(), submit()));
}

function troubleWith(at) {
  if (date.validity.badInput || date.validity.rangeUnderflow) return "The date is not complete.";
  if (time.validity.badInput) return "The time is not complete.";
  const isFuture = date.validity.rangeOverflow || Date.parse(at) > Date.parse(serviceNow);
  return isFuture && `That time has not come yet. It is ${moment(serviceNow)}.`;
}

export function showChoices(view, regions) {
  byId("view").hidden = !regions.length;
  const names = new Map(regions.map(({ name, display_name }) => [name, display_name]));
  offer("region", [...names.keys()], view.region, (name) => names.get(name) ?? name);
  offer("hours", HOURS, view.hours, (hours) => period(Number(hours)));
  offer("days", DAYS, view.days, (days) => (days === "365" ? "1 year" : count(+days, "day")));
}

/** Fill a list with its usual `values`, and with the `chosen` one if the URL has another. */
export function offer(id, values, chosen, label) {
  const all = [...new Set([...values, chosen].map(String))].sort((a, b) => a - b || 0);
  const options = all.map((value) => new Option(label(value), value));
  fill(id, options);
  if (byId(id).value !== String(chosen)) byId(id).value = chosen;
}

/** The service's present bounds the calendar: the browser's own day may be a later one. */
export function showNow(now) {
  serviceNow = now;
  if (date.max !== now.slice(0, 10)) date.max = now.slice(0, 10);
}

/** The past time as the service read it. What the reader is typing stays until the time changes. */
export function showTime(at) {
  if (past.dataset.shown === at) return;
  past.dataset.shown = at;
  [date.value, time.value] = [at.slice(0, 10), at.slice(11, 16)];
  fill("past-trouble");
}
