// Plotly in the page's own colours. It loads last, so that the forecast never waits for it.

import { byId } from "./dom.js";

const figures = new Map(); // by element: how to build its figure, and the last one drawn
const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => redraw(target)));
let library;

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const element of figures.keys()) redraw(element);
});

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const axis = ({ title = "", ...settings }) => ({
  gridcolor: colour("line"),
  zeroline: false,
  automargin: true,
  title: { text: title, standoff: 8 },
  ...settings,
});

/** `build()` gives the figure. It is called again when the colours or the size change. */
export function draw(id, build) {
  const element = byId(id);
  figures.set(element, { ...figures.get(element), build });
  resized.observe(element);
  redraw(element);
}

export async function redraw(element) {
  await (library ??= load());
  await new Promise((resolve) => setTimeout(resolve)); // one plot at a time, with input in between
  const kept = figures.get(element);
  if (!element.clientWidth) return;
  const { data, layout, doubleClick = "reset" } = kept.build();
  const config = { displayModeBar: false, showTips: false, doubleClick };
  const figure = { data, layout: { ...commonLayout(element), ...layout }, config };
  const drawn = JSON.stringify(figure);
  if (drawn === kept.drawn) return;
  kept.drawn = drawn;
  await Plotly.react(element, figure);
}

function load() {
  return new Promise((onload, reject) => {
    function onerror() {
      library = undefined;
      reject(new Error("Plotly could not be loaded."));
    }
    const script = { src: "page/plotly.min.js", onload, onerror };
    document.head.append(Object.assign(document.createElement("script"), script));
  });
}

const commonLayout = (element) => ({
  width: element.clientWidth,
  height: element.clientHeight,
  margin: { l: 0, r: 0, t: 0, b: 0 },
  paper_bgcolor: colour("card"),
  plot_bgcolor: colour("card"),
  font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("muted") },
  hovermode: "closest",
  hoverlabel: {
    bgcolor: colour("card"),
    bordercolor: colour("muted"),
    font: { color: colour("ink") },
  },
  dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
  showlegend: true,
  legend: {
    orientation: "h",
    x: 0,
    y: 1.01,
    yanchor: "bottom",
    itemclick: false,
    itemdoubleclick: false,
  },
});
