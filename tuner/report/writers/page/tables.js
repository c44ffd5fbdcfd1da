// Sorts and filters each table. Rows past the limit stay folded, which keeps long tables quick.

const ROWS_AT_A_GLANCE = 20; // a table this short needs no filter, unless it has parameters
const FEWEST_ROWS_TO_FILTER = 6;
const FEWEST_MATCHES_SHOWN = 100;
const ROWS_A_CLICK = 500;
const MOST_CHOICES = 50; // a column with more values gets bounds instead of a menu

// A control is a labelled element, and a function that gives its test, or null while it is unused.
function menu(column, values) {
  const options = values.map((value) => new Option(column.texts[column.keys.indexOf(value)]));
  const select = create("select", {}, new Option("any"), ...options);
  const test = (row) => column.keys[row] === values[select.selectedIndex - 1];
  return [create("label", {}, column.title, select), () => (select.selectedIndex ? test : null)];
}

function bounds(column) {
  const inputs = ["from", "to"].map((end) =>
    create("input", { size: 6, placeholder: end, ariaLabel: `${column.title} ${end}` }),
  );
  const test = () => {
    const [low, high] = inputs.map((input) => numberIn(input.value));
    if (low === null && high === null) return null;
    const fits = (key) => typeof key === "number" && key >= (low ?? key) && key <= (high ?? key);
    return (row) => fits(column.keys[row]);
  };
  return [create("label", {}, column.title, ...inputs), test];
}

function contendersSwitch(rows) {
  const box = create("input", { type: "checkbox" });
  const test = (row) => "contender" in rows[row].dataset;
  return [create("label", {}, box, "Contenders only"), () => (box.checked ? test : null)];
}

// Menus for names and parameters, and bounds for the other numbers.
function controlsOf(columns) {
  const [menus, ranges] = [[], []];
  for (const column of columns.filter(({ name }) => name && name !== "#" && name !== "Marks")) {
    const values = [...new Set(column.keys)].filter((key) => key !== null).sort(compareKeys);
    const isNumeric = column.header.classList.contains("number");
    if (values.length < 2 && !column.isParameter) continue;
    if (values.length <= MOST_CHOICES && (column.isParameter || !isNumeric)) menus.push(menu(column, values));
    if (isNumeric) ranges.push(bounds(column));
  }
  return [menus, ranges];
}

function addFilter(figure, columns, rows, arrange) {
  const search = create("input", { type: "search", placeholder: "Search", ariaLabel: "Search the rows" });
  const [menus, ranges] = controlsOf(columns);
  const switches = rows.some((row) => "contender" in row.dataset) ? [contendersSwitch(rows)] : [];
  const line = (...children) => create("div", { className: "tools" }, ...children);
  const elements = (controls) => controls.map(([element]) => element);
  const form = create(
    "form",
    { ariaLabel: `Filter ${figure.dataset.name}`, autocomplete: "off" },
    line(search, ...elements(switches), create("button", { type: "reset" }, "Clear")),
    line(...elements(menus)),
  );
  if (ranges.length) form.append(create("details", {}, create("summary", {}, "Bounds on numbers"), line(...elements(ranges))));
  form.onsubmit = () => false;
  form.onreset = () => arrange([], []);
  form.oninput = () => {
    const [tests, remarks] = parseQuery(search.value, columns);
    const chosen = [...switches, ...menus, ...ranges].map(([, test]) => test()).filter(Boolean);
    arrange([...tests, ...chosen], remarks);
  };
  figure.querySelector(".scroll").before(form);
}

function enliven(figure) {
  const body = figure.querySelector("tbody");
  const rows = Array.from(body.rows);
  const columns = columnsOf(Array.from(figure.querySelectorAll("th")), rows);
  const status = create("span", { role: "status" });
  const more = button("Show more", () => {
    limit += ROWS_A_CLICK;
    show();
  });
  let limit = Number(figure.dataset.limit);
  let order = [...rows.keys()];
  let [tests, remarks] = [[], []];

  function show() {
    const room = tests.length ? Math.max(limit, FEWEST_MATCHES_SHOWN) : limit;
    let matches = 0;
    for (const position of order) {
      const row = rows[position];
      row.hidden = !tests.every((test) => test(position));
      row.classList.toggle("folded", !row.hidden && ++matches > room);
    }
    const [shown, found, all] = [room, matches, rows.length].map((n) => n.toLocaleString("en"));
    more.hidden = matches <= room;
    status.hidden = more.hidden && !tests.length;
    status.replaceChildren(
      tests.length ? [`${found} of ${all} rows match`, ...remarks].join("; ") : `${all} rows`,
      create("span", { className: "folding", hidden: more.hidden }, `; the first ${shown} are shown`),
    );
  }

  function sortBy({ header, keys }) {
    const next = { null: "ascending", ascending: "descending", descending: null }[header.ariaSort];
    for (const other of columns) other.header.ariaSort = other.header === header ? next : null;
    const direction = next === "ascending" ? 1 : -1;
    const compare = (a, b) =>
      a === null || b === null ? (a === null) - (b === null) : direction * compareKeys(a, b);
    order = [...rows.keys()];
    if (next) order.sort((a, b) => compare(keys[a], keys[b]));
    body.replaceChildren();
    for (const position of order) body.append(rows[position]);
    show();
  }

  for (const column of columns.filter(({ name }) => name && rows.length > 1)) {
    column.header.replaceChildren(button(column.name, () => sortBy(column)));
  }
  const hasParameters = columns.some((it) => it.isParameter) && rows.length >= FEWEST_ROWS_TO_FILTER;
  if (hasParameters || rows.length > Math.min(limit, ROWS_AT_A_GLANCE)) {
    addFilter(figure, columns, rows, (...filter) => {
      [tests, remarks] = filter;
      show();
    });
  }
  figure.append(create("div", { className: "tools actions" }, status, more));
  show();
}

document.querySelectorAll("figure.table").forEach(enliven);
