// The search box. A query becomes tests, each a function of a row's original position.

const RELATION = /\s*(<=|>=|!=|==|[<>=≤≥≠:])\s*/g;
const TERM = /^(.+?)(<=|>=|!=|==|[<>=≤≥≠:])(.*)$/;
const HOLDS_FOR = { "<": "<", ">": ">", "<=": "<=", "≤": "<=", ">=": ">=", "≥": ">=", "!=": "<>", "≠": "<>" };
const NAMED_IN_PROSE = /([^\s(]+) \(([^()]+=[^()]+)\)/; // "... is fsa (T0=0.1 n0=500), with ..."

// Returns the tests, and remarks on how doubtful words were taken.
function parseQuery(query, columns) {
  let text = query.match(NAMED_IN_PROSE)?.slice(1).join(" ") ?? query;
  text = text.replace(RELATION, "$1").replace(/[,;](?=\s|$)|,(?=[^\d\s]\S*=)|["']/g, " ");
  for (const { name } of columns.filter((it) => it.name.includes(" "))) {
    const at = text.toLowerCase().indexOf(name.toLowerCase()); // "Mean rank<3" is one word
    if (at >= 0) text = text.slice(0, at) + name.replaceAll(" ", "\0") + text.slice(at + name.length);
  }
  const words = text.split(/\s+/).filter(Boolean).map((word) => word.replaceAll("\0", " "));
  const remarks = [];
  return [words.map((word) => testOf(word, columns, remarks)), remarks];
}

function testOf(word, columns, remarks) {
  const [, name, relation, bound] = word.match(TERM) ?? [];
  if (!name) return wordTest(word.toLowerCase(), columns);
  const named = [
    columns.filter((it) => it.name === name),
    columns.filter((it) => it.name.toLowerCase() === name.toLowerCase()),
  ].find((found) => found.length);
  if (!named) return settingTest(name, relation, bound, columns);
  if (!bound) return () => true; // it is still being typed
  const column = named.length > 1 ? nearest(named, numberIn(bound)) : named[0];
  if (named.length > 1) remarks.push(`${name} is the ${column.isParameter ? "parameter" : "measure"}`);
  const isMarks = column.name === "Marks" && !column.isParameter;
  if (isMarks) {
    const has = (row) => [...bound.toLowerCase()].every((it) => column.texts[row].toLowerCase().includes(it));
    return HOLDS_FOR[relation] === "<>" ? (row) => !has(row) : has;
  }
  return (row) => holds(column.keys[row], column.texts[row], relation, bound);
}

// A word that some cell equals must stand whole, so that "ga" does not find "omega".
function wordTest(word, columns) {
  const cells = columns.map((column) => column.texts.map((text) => text.toLowerCase()));
  const isWhole = cells.some((texts) => texts.includes(word));
  return (row) => cells.some((texts) => (isWhole ? texts[row] === word : texts[row].includes(word)));
}

// A setting that has no column, but stands in a name such as "knapsack items=100".
function settingTest(name, relation, bound, columns) {
  const start = `${name.toLowerCase()}=`;
  const literal = (name + relation + bound).toLowerCase();
  const fits = (word) => {
    const value = word.slice(start.length);
    return word === literal || (word.startsWith(start) && holds(numberIn(value) ?? value, value, relation, bound));
  };
  return (row) => columns.some((column) => column.texts[row].toLowerCase().split(" ").some(fits));
}

function holds(key, text, relation, bound) {
  if (key === null) return false;
  if (relation === ":") return text.toLowerCase().includes(bound.toLowerCase());
  const [wanted, number] = [HOLDS_FOR[relation] ?? "=", numberIn(bound)];
  if (typeof key === "number" && number !== null) {
    const isAsShown = (wanted === "=" || wanted === "<>") && numberIn(text) === number;
    return wanted.includes(isAsShown ? "=" : "<=>"[1 + compareKeys(key, number)]);
  }
  return wanted === (text.toLowerCase() === bound.toLowerCase() ? "=" : "<>");
}

// Of a parameter and a measure with one name, the one that has a value nearest to the number.
function nearest(columns, number) {
  const distance = ({ keys }) =>
    keys.reduce((least, key) => (typeof key === "number" ? Math.min(least, Math.abs(key - number)) : least), Infinity);
  const parameter = columns.find((it) => it.isParameter) ?? columns[0];
  return number === null ? parameter : columns.reduce((a, b) => (distance(b) < distance(a) ? b : a), parameter);
}
