// Building the page. Strings only ever become text nodes, so no data can become markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(9).filter((child) => child != null && child !== false);

/** `el("p.note", "Some ", el("b", "text"))`. Lists are flattened; null and false are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

/** The same for a drawing: `svg("line.grid", { x1: 0, x2: 9 })`. */
export function svg(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

export const link = (selector, href, text) => Object.assign(el(selector, text), { href });

/** Replace an element's content only if it differs, so that a reader keeps their selection. */
export function fill(id, ...children) {
  const target = byId(id);
  const fresh = target.cloneNode();
  fresh.append(...present(children));
  if (fresh.isEqualNode(target)) return;
  const links = () => [...target.querySelectorAll("a")];
  const focused = links().find((each) => each === document.activeElement)?.href;
  target.replaceChildren(...fresh.childNodes);
  links()
    .find(({ href }) => href === focused)
    ?.focus({ preventScroll: true });
}

/** The first cell of each row is its heading. */
export function table(headings, rows) {
  const heading = (scope, content) => Object.assign(el("th", content), { scope });
  const cell = (content) => el("td", content);
  const row = ([first, ...rest]) => el("tr", heading("row", first), rest.map(cell));
  const head = headings.map((text) => heading("col", text));
  return el("table", el("thead", el("tr", head)), el("tbody", rows.map(row)));
}
