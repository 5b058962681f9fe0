// What the reader has chosen to see. The URL holds it; the form shows and changes it.

import { byId, fill } from "./dom.js";
import { title } from "./words.js";

const DEFAULTS = { region: "", hours: "1", days: "7", at: "" };

const form = byId("view");
const { region, hours, days, at, now } = form.elements;

export function currentView() {
  const query = new URLSearchParams(location.search);
  const chosen = ([name, usual]) => [name, query.get(name) || usual];
  return Object.fromEntries(Object.entries(DEFAULTS).map(chosen));
}

export function onViewChange(listener) {
  function choose(name, value) {
    const query = new URLSearchParams(location.search);
    if (value === DEFAULTS[name]) query.delete(name);
    else query.set(name, value);
    history.pushState(null, "", `?${query}`.replaceAll("%3A", ":"));
    listener();
  }

  for (const list of [region, hours, days]) {
    list.addEventListener("change", () => choose(list.name, list.value));
  }
  at.addEventListener("change", () => {
    if (at.validity.valid) choose("at", at.value && `${at.value}Z`);
  });
  now.addEventListener("click", () => {
    at.value = "";
    choose("at", "");
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", () => {
    at.blur();
    listener();
  });
}

export function showChoices(view, regions) {
  form.hidden = !regions.length;
  fill(
    "region",
    regions.map(({ name }) => new Option(title(name), name)),
  );
  for (const list of [region, hours, days]) {
    if (list.value !== view[list.name]) list.value = view[list.name];
  }
}

/** The time as the service read it, unless the reader is typing one. */
export function showTime(time) {
  if (document.activeElement !== at) at.value = time.slice(0, 16);
}
