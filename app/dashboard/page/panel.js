// A part of the page that asks for its own data, so that its failure is its own.

import { Outage, Refusal } from "./api.js";
import { byId } from "./dom.js";
import { capital, moment } from "./words.js";

/**
 * `load(scene)` fetches, and resolves to a function that draws. `subjectOf(scene)` lists what,
 * besides the region and the past time, makes the figures answer another question.
 *
 * The element's `data-state` is "waiting" while it holds the answer to another question, which
 * the style sheet hides, and "behind" while it holds one of an earlier moment, which it fades.
 */
export function panel(id, load, subjectOf = () => []) {
  const element = byId(id);
  const trouble = element.querySelector(".trouble");
  let shown, running;
  element.dataset.state = "waiting";

  async function run(scene, mine) {
    try {
      const draw = await load(scene);
      if (running !== mine) return;
      draw();
      shown = mine;
      element.dataset.state = trouble.textContent = "";
    } catch (error) {
      if (running === mine) fail(error);
    } finally {
      if (running === mine) running = undefined;
    }
  }

  function fail(error) {
    if (error instanceof Refusal) shown = undefined;
    else if (!(error instanceof Outage)) reportError(error);
    const kept = shown ? ` Shown: ${moment(shown.at)}.` : "";
    const cause = capital(error.message);
    trouble.textContent = error instanceof Refusal ? cause : `Not updated. ${cause}${kept}`;
    element.dataset.state = shown ? "behind" : "waiting";
  }

  return {
    update(scene) {
      const subject = JSON.stringify([scene.source, scene.view.at, subjectOf(scene)]);
      if (shown && shown.subject !== subject) shown = undefined;
      if (!shown) element.dataset.state = "waiting";
      if (running?.subject === subject) return running.done;
      running = { subject, at: scene.at };
      return (running.done = run(scene, running));
    },
    markIfSlow() {
      if (running && shown) element.dataset.state = "behind";
    },
  };
}
