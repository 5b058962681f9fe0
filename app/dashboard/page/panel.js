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
  let shown, running, wantedAt;
  const isBehind = () => shown && moment(shown.at) !== moment(wantedAt);
  element.dataset.state = "waiting";

  async function run(loading, cue, mine) {
    try {
      const draw = await loading;
      await cue;
      if (running !== mine) return;
      draw();
      shown = mine;
      trouble.textContent = "";
      element.dataset.state = isBehind() ? "behind" : "";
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
    /** Resolves when the answer is in. It is drawn then, but not before `cue` has resolved. */
    update(scene, cue) {
      wantedAt = scene.at;
      const subject = JSON.stringify([scene.source, scene.view.at, subjectOf(scene)]);
      if (shown && shown.subject !== subject) shown = undefined;
      if (!shown) element.dataset.state = "waiting";
      if (running?.subject === subject) return running.loaded;
      const loading = load(scene);
      running = { subject, at: scene.at, loaded: Promise.allSettled([loading]) };
      run(loading, cue, running);
      return running.loaded;
    },
    markIfBehind() {
      if (isBehind()) element.dataset.state = "behind";
    },
  };
}
