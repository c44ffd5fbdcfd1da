"use strict";
// Sorts and filters each table. Rows past the limit stay hidden, which keeps long tables quick.

const ROWS_AT_A_GLANCE = 20;
const ROWS_A_CLICK = 500;
const byText = new Intl.Collator("en", { numeric: true }).compare;

function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// A number, a text, or null for an entry that is undefined or empty.
function keyOf(cell) {
  const value = cell.dataset.value;
  if (value === undefined) return cell.textContent || null;
  return value === "" ? null : Number(value.replace("inf", "Infinity"));
}

function sorted(rows, column, direction) {
  const compare = (a, b) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "number" && typeof b === "number" ? a - b : byText(a, b));
  };
  const keyed = rows.map((row) => [keyOf(row.cells[column]), row]);
  return keyed.sort(([a], [b]) => compare(a, b)).map(([, row]) => row);
}

// A word is looked for anywhere in the row, and "n=5" must stand whole.
// "rel>0.9" and "marks:c" test one column.
function matcher(word, headings) {
  const [, name, relation, bound] = word.match(/^(.+?)([<>]?=|[<>:])(.+)$/) ?? [];
  const column = headings.indexOf(name);
  const texts = (row) => Array.from(row.cells, (cell) => cell.textContent.toLowerCase());
  if (column >= 0) {
    return (row) => {
      if (relation === ":") return texts(row)[column].includes(bound);
      const key = keyOf(row.cells[column]);
      if (typeof key !== "number") return relation === "=" && key?.toLowerCase() === bound;
      const sign = Math.sign(key - Number(bound));
      return relation.includes({ "-1": "<", 0: "=", 1: ">" }[sign]);
    };
  }
  if (relation === "=") return (row) => texts(row).join(" ").split(/[\s,]+/).includes(word);
  return (row) => texts(row).some((text) => text.includes(word));
}

function enliven(figure) {
  const body = figure.querySelector("tbody");
  const headers = Array.from(figure.querySelectorAll("th"));
  const headings = headers.map((header) => header.textContent.toLowerCase());
  const original = Array.from(body.rows);
  const filter = create("input", { type: "search", ariaLabel: "Filter the rows" });
  const status = create("span", { role: "status" });
  const more = create("button", { textContent: "Show more" });
  let limit = Number(figure.dataset.limit);

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const tests = words.map((word) => matcher(word, headings));
    let matches = 0;
    for (const row of Array.from(body.rows)) {
      row.hidden = !tests.every((test) => test(row)) || ++matches > limit;
    }
    const counts = [Math.min(matches, limit), matches].map((n) => n.toLocaleString("en"));
    status.textContent = `${counts.join(" of ")} ${words.length ? "matching rows" : "rows"}`;
    more.hidden = matches <= limit;
  }

  function sortBy(header, column) {
    const order = { null: "ascending", ascending: "descending", descending: null }[header.ariaSort];
    for (const other of headers) other.ariaSort = other === header ? order : null;
    const rows = order ? sorted(original, column, order === "ascending" ? 1 : -1) : original;
    body.replaceChildren();
    for (const row of rows) body.append(row);
    show();
  }

  headers.forEach((header, column) => {
    if (original.length < 2 || !header.textContent) return;
    header.replaceChildren(create("button", { textContent: header.textContent, title: "Sort" }));
    header.onclick = () => sortBy(header, column);
  });
  if (original.length <= Math.min(limit, ROWS_AT_A_GLANCE)) return;
  filter.placeholder = "Filter: words, name=value, column<number";
  filter.oninput = show;
  more.onclick = () => {
    limit += ROWS_A_CLICK;
    show();
  };
  const tools = create("div", { className: "tools" });
  tools.append(filter, status, more);
  figure.querySelector(".scroll").before(tools);
  show();
}

document.querySelectorAll("figure.table").forEach(enliven);
