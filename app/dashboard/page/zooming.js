// The part of the timeline that is in view: chosen by its buttons, or by a drag of the mouse.

import { byId, el } from "./dom.js";
import { MINUTE_MS } from "./words.js";

const SHORTEST_MS = 10 * MINUTE_MS;
const LEAST_DRAG_PIXELS = 8;

export function zooming(element, margin, changed) {
  let whole, subject;
  let zoomed; // its width and its end; one that has no end follows the present

  function range() {
    const width = Math.min(zoomed?.width ?? Infinity, whole[1] - whole[0]);
    const latest = whole[1] - (whole[1] - whole[0] - width) / 41; // as much room after now as unzoomed
    const end = Math.max(Math.min(zoomed?.end ?? Infinity, latest), whole[0] + width);
    return [end - width, end];
  }

  function show(width, end) {
    zoomed = width < whole[1] - whole[0] ? { width: Math.max(width, SHORTEST_MS), end } : undefined;
    changed();
  }

  const moves = {
    shorter: (width, end) => show(width / 2, zoomed?.end && end - width / 4),
    longer: (width, end) => show(width * 2, zoomed?.end && end + width / 2),
    earlier: (width, end) => show(width, end - width / 2),
    later: (width, end) => show(width, end + width < whole[1] ? end + width / 2 : undefined),
  };
  for (const [id, move] of Object.entries(moves)) {
    byId(id).addEventListener("click", () => whole && move(range()[1] - range()[0], range()[1]));
  }

  element.addEventListener("dblclick", () => whole && show(Infinity));
  element.addEventListener("pointerdown", (down) => {
    if (!whole || down.pointerType !== "mouse" || down.button) return;
    const box = element.getBoundingClientRect();
    const edges = ({ clientX }) => [down.clientX, clientX].sort((a, b) => a - b);
    const brush = document.body.appendChild(el("div.brush"));
    const dragging = new AbortController();

    function stretch(event) {
      const [left, right] = edges(event);
      const sizes = { left, width: right - left, top: box.top, height: box.height };
      for (const [side, pixels] of Object.entries(sizes)) brush.style[side] = `${pixels}px`;
    }

    function release(event) {
      dragging.abort();
      brush.remove();
      const [[left, right], [start, end]] = [edges(event), range()];
      const msPerPixel = (end - start) / (box.width - margin.left - margin.right);
      if (right - left < LEAST_DRAG_PIXELS) return;
      show((right - left) * msPerPixel, start + (right - box.left - margin.left) * msPerPixel);
    }

    addEventListener("pointermove", stretch, { signal: dragging.signal });
    addEventListener("pointerup", release, { signal: dragging.signal });
  });

  return {
    range,
    /** The period that can be shown. The zoom lasts until the `about` changes. */
    over(period, about) {
      if (about !== subject) zoomed = undefined;
      [whole, subject] = [period, about];
    },
  };
}
