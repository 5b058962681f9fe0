// Building the page. Strings only ever become text nodes, so no data can become markup.

export const byId = (id) => document.getElementById(id);

/** `el("p.note", "Some ", el("b", "text"))`. Lists are flattened; null and false are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

/** Replace an element's content only if it differs, so that a reader keeps their selection. */
export function fill(id, ...children) {
  const target = byId(id);
  const fresh = target.cloneNode();
  fresh.append(...el("div", ...children).childNodes);
  if (!fresh.isEqualNode(target)) target.replaceChildren(...fresh.childNodes);
}

/** The first cell of each row is its heading. */
export function table(headings, rows) {
  const heading = (scope, content) => Object.assign(el("th", content), { scope });
  const row = ([first, ...rest]) =>
    el(
      "tr",
      heading("row", first),
      rest.map((cell) => el("td", cell)),
    );
  return el(
    "table",
    el(
      "thead",
      el(
        "tr",
        headings.map((text) => heading("col", text)),
      ),
    ),
    el("tbody", rows.map(row)),
  );
}
