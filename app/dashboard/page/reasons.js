// What lies behind the forecast: the rules that fire, the tree's path, and each model's answer.

import { el, fill, table } from "./dom.js";
import { capital, chance, count, figure, magnitude, MODELS } from "./words.js";

const percent = (share) => `${figure(100 * share, 2)}%`;

export function showRules({ rules, bundle }, scoreboard) {
  function item(rule) {
    const [low, high] = rule.confidence_interval.map(percent);
    const here = scoreboard.rules.find(({ id, bundle: its }) => id === rule.id && its === bundle);
    const trials = here ? here.hits + here.misses : 0;
    return el(
      "li",
      el("p", `${capital(rule.text)}.`),
      el(
        "p.note",
        `Held out: ${percent(rule.confidence)} (95% interval ${low} to ${high}), `,
        `in ${count(rule.episodes, "sequence")}.`,
        trials > 0 && ` On record here: ${figure(here.hits)} of ${figure(trials)}.`,
      ),
    );
  }

  const none = el(
    "p",
    "No rule fires. That is not an all-clear: a large earthquake can come without one.",
  );
  fill("rules", rules.length ? el("ul", rules.map(item)) : none);
}

export function showTree(tree, features) {
  function step({ feature, label, missing, operator, threshold }) {
    const test = `${operator === ">" ? "above" : "at most"} ${figure(threshold, 4)}`;
    const reading = missing
      ? "none, so its mean is used"
      : el("strong", figure(features[feature], 4));
    return el("li", `${capital(label)}: `, reading, ` (${test})`);
  }

  const leaf = [
    el("strong", magnitude(tree.magnitude)),
    ` for the next hour, from a leaf of ${count(tree.leaf.rows, "past hour")}`,
  ];
  const isCapped = Object.entries(tree.values).some(
    ([name, used]) => features[name] !== null && features[name] !== used,
  );
  fill(
    "tree",
    el("ol", tree.path.map(step), el("li", leaf)),
    isCapped &&
      el("p.note", "Readings beyond those that the tree was fitted on count as its limits."),
  );
  fill("equation", tree.equation.replace(/ ([+-]) /g, "\n  $1 "));
}

export function showModels(served, rival) {
  const both = [served, rival];
  const { tree } = served.models;
  const range = ({ magnitude: { p05, p95 } }) => `${p05.toFixed(1)}–${p95.toFixed(1)}`;
  const rows = [
    [
      "Near",
      ...both.map((one) => magnitude(one.magnitude.median)),
      tree === null ? "" : magnitude(tree),
    ],
    ["5–95%", ...both.map(range), ""],
    ...served.probabilities.map((level, row) => [
      `M${level.magnitude}+`,
      ...both.map((one) => chance(one.probabilities[row].probability)),
      "",
    ]),
  ];
  fill(
    "models",
    table(["Largest", ...both.map((one) => MODELS[one.model]), "Tree"], rows),
    el(
      "p.note",
      `The forecast above is the ${MODELS[served.model]} model’s. Magnitudes hold if any event comes. `,
      "The tree gives one magnitude, for the next hour only.",
    ),
  );
}
