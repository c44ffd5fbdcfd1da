// What the other scripts share: making elements, and reading cells.

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function button(text, onclick, ariaLabel = null) {
  return create("button", { type: "button", onclick, ariaLabel }, text);
}

// A number as people type it, with a point or a comma; otherwise null.
function numberIn(text) {
  const plain = text.trim().replace("−", "-").replace(/,(?=\d{3}\b)(?<!\b0,)/g, "").replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : null;
}

// A number, a text, or null for an entry that is undefined or empty.
function keyOf(cell) {
  const [value, text] = [cell.dataset.value, cell.textContent];
  if (value !== undefined) return value === "" ? null : Number(value.replace("inf", "Infinity"));
  return (text.includes(",") ? null : numberIn(text)) ?? (text || null);
}

// Numbers come before texts, and numbers inside texts count as such: p=0.01 before p=0.1.
function compareKeys(a, b) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  if (typeof a === "number") return (a > b) - (a < b);
  const [these, those] = [a, b].map((it) => it.split(/((?:(?<==)-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?)/));
  for (let at = 0; at < Math.min(these.length, those.length); at++) {
    const order = at % 2 ? these[at] - those[at] : these[at].localeCompare(those[at], "en");
    if (order) return order;
  }
  return these.length - those.length;
}

// A table's columns. Each reads its cells when first asked, and keeps them in the original order.
function columnsOf(headers, rows) {
  return headers.map((header, index) => {
    const name = header.textContent;
    const isParameter = header.classList.contains("parameter");
    const isShared = headers.some((other) => other !== header && other.textContent === name);
    let keys, texts;
    return {
      header,
      name,
      isParameter,
      title: isShared && isParameter ? `${name} (parameter)` : name,
      get keys() { return (keys ??= rows.map((row) => keyOf(row.cells[index]))); },
      get texts() { return (texts ??= rows.map((row) => row.cells[index].textContent)); },
    };
  });
}
