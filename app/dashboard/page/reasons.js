// What lies behind the forecast: the rules that fire, the tree's path, and each model's answer.

import { el, fill, table } from "./dom.js";
import { rowsThatMatter } from "./forecast.js";
import { panel } from "./panel.js";
import { capital, chance, figure, modelName, span } from "./words.js";

const NO_RULE = "No rule fires. That is not an all-clear: a large earthquake can come without one.";

const ONE_LEAF = "This tree has no branches: one equation serves every hour.";

export function showRules({ forecast: { rules } }) {
  const items = rules.filter((rule) => rule.strongest).map((rule) => el("li", rule.line));
  fill("rules", items.length ? el("ul", items) : el("p", NO_RULE));
}

export const path = panel("path", async ({ at, ask }) => {
  const tree = await ask("tree", { at });
  const added = (value) =>
    value
      .toFixed(2)
      .replace(/^(?=\d)/, "+")
      .replace("-", "−");
  const term = ({ label, value, coefficient }) => [
    capital(label),
    figure(value, 3),
    added(coefficient * value),
  ];
  const steps = tree.path.map(({ text }) => el("li", capital(text)));
  const terms = [["Constant", "", added(tree.leaf.intercept)], ...tree.terms.map(term)];
  return () => {
    fill("tree", el("p", tree.summary), steps.length ? el("ol", steps) : el("p.note", ONE_LEAF));
    fill("equation", table(["Reading", "Value used", "Adds"], terms));
  };
});

export const rivals = panel(
  "rivals",
  async ({ forecast, region, at, ask, isPast }) => {
    const { hours, model: served } = forecast;
    const others = Object.keys(forecast.models).filter((name) => ![served, "tree"].includes(name));
    const asked = others.map((model) => ask("forecast", { at, hours, model }));
    const all = [forecast, ...(await Promise.all(asked))];
    const columns = all.map((one) => rowsThatMatter(one, region));
    const range = ({ magnitude: { p05, p95 } }) => `M${p05.toFixed(1)}–${p95.toFixed(1)}`;
    const rows = columns[0].map(({ magnitude }, row) => [
      `M${magnitude}+`,
      ...columns.map((column) => chance(column[row].probability)),
    ]);
    const headings = [capital(span(hours, isPast)), ...all.map(({ model }) => modelName(model))];
    const note =
      `The page shows the ${modelName(served)} model’s forecast. ` +
      "The largest magnitude is a 90% range, if any event comes.";
    return () =>
      fill(
        "models",
        table(headings, [...rows, ["Largest", ...all.map(range)]]),
        el("p.note", note),
      );
  },
  ({ view }) => view.hours,
);
