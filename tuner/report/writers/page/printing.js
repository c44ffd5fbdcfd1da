// Fits tables to paper. One that is a little too wide gets smaller type, through --ems in the
// style sheet. One that is far too wide continues in further tables, which repeat its row names.

const WIDEST_EMS = 72; // on A4, this is type of about 7 points

function partsOf(widths, repeated) {
  const sum = (columns) => columns.reduce((total, column) => total + widths[column], 0);
  const names = [...widths.keys()].slice(0, repeated);
  const parts = [[...names]];
  for (let column = repeated; column < widths.length; column++) {
    const isFull = sum([...parts.at(-1), column]) > WIDEST_EMS && parts.at(-1).length > repeated;
    if (isFull) parts.push([...names]);
    parts.at(-1).push(column);
  }
  return parts.map((columns) => [new Set(columns), sum(columns)]);
}

function prepareForPrint(table) {
  table.classList.add("measured");
  const headers = Array.from(table.tHead.rows[0].cells);
  const em = parseFloat(getComputedStyle(table).fontSize);
  const widths = headers.map((header) => header.getBoundingClientRect().width / em);
  table.classList.remove("measured");
  const repeated = headers[1]?.classList.contains("number") ? 1 : 2;
  for (const [columns, ems] of partsOf(widths, repeated)) {
    const part = table.cloneNode(true);
    for (const row of Array.from(part.rows)) {
      Array.from(row.cells).forEach((cell, column) => columns.has(column) || cell.remove());
    }
    for (const header of part.tHead.rows[0].cells) header.replaceChildren(header.textContent);
    part.className = "printed";
    part.style.setProperty("--ems", ems);
    table.before(part);
  }
}

const removePrinted = () => document.querySelectorAll(".printed").forEach((it) => it.remove());

addEventListener("beforeprint", () => {
  removePrinted();
  document.querySelectorAll("table").forEach(prepareForPrint);
});
addEventListener("afterprint", removePrinted);
