// Uses the page of test_page.py as a reader would, and logs what it sees.

async function probe() {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const named = (root, selector, text) => all(selector, root).find((it) => it.textContent.startsWith(text));
  const visible = (root) => all("tbody tr, tfoot tr", root).filter((row) => row.offsetHeight);
  const firsts = (root) => visible(root).map((row) => row.cells[0].textContent);
  const [counts, , ranking, values, names] = all("figure.table");
  const places = () => firsts(ranking).map(Number);
  const click = (root, text) => named(root, "button", text).click();
  const after = (text) => (click(ranking, text), places());
  const enter = (control, properties) => {
    Object.assign(control, properties).dispatchEvent(new Event("input", { bubbles: true }));
    return places();
  };
  const seen = { first: places(), files: {} };

  const search = ranking.querySelector("[type=search]");
  seen.found = Object.fromEntries(QUERIES.map((value) => [value, enter(search, { value })]));
  enter(search, { value: "F<6" });
  seen.remark = ranking.querySelector("[role=status]").textContent;
  after("Clear");
  const menu = named(ranking, "label", "T0").control;
  seen.choices = [...menu.options].map((it) => it.text);
  seen.chosen = enter(menu, { value: "0.001" });
  after("Clear");
  seen.contenders = enter(named(ranking, "label", "Contenders only").control, { checked: true });
  after("Clear");
  enter(ranking.querySelector("[aria-label='ERT from']"), { value: "200" });
  seen.bounded = enter(ranking.querySelector("[aria-label='ERT to']"), { value: "9e2" });
  seen.cleared = after("Clear");

  let copied;
  navigator.clipboard.writeText = async (text) => (copied = text);
  seen.csv = (click(ranking, "Copy CSV"), copied);
  seen.latex = (click(ranking, "Copy LaTeX"), copied);

  Object.assign(seen, { all: after("Show more"), up: after("T0"), down: after("T0"), back: after("T0") });
  seen.values = (click(values, "Value"), firsts(values));
  seen.last = [0, 1].map(() => (click(counts, "Configurations"), firsts(counts).at(-1)));

  const plot = document.querySelector("figure.plot");
  const save = (root, text) =>
    new Promise((resolve) => {
      URL.createObjectURL = (blob) => {
        HTMLAnchorElement.prototype.click = async function () {
          const bytes = new Uint8Array(await blob.arrayBuffer());
          const isPng = this.download.endsWith(".png");
          resolve((seen.files[this.download] = isPng ? base64(bytes) : new TextDecoder().decode(bytes)));
        };
      };
      click(root, text);
    });
  navigator.clipboard.writeText = () => Promise.reject(new Error("refused"));
  for (const text of ["Save SVG", "Save PNG"]) await save(plot, text);
  for (const text of ["Save CSV", "Copy LaTeX"]) await save(names, text);

  // A frame stands in for a phone with a dark scheme: headless windows are never this narrow.
  const frame = document.createElement("iframe");
  frame.style = "width: 390px; color-scheme: dark";
  frame.srcdoc = SOURCE;
  await new Promise((resolve) => document.body.append(Object.assign(frame, { onload: resolve })));
  const phone = frame.contentDocument;
  const hidden = (element) => element.scrollWidth - element.clientWidth;
  const picture = phone.querySelector(".plot .scroll");
  seen.phone = {
    page: hidden(phone.documentElement),
    figure: hidden(picture),
    contents: all("nav a", phone).filter((it) => it.offsetHeight).length,
    enlarges: (click(phone.querySelector(".plot"), "Enlarge"), hidden(picture) > 200),
  };
  seen.paper = [document, phone].map((it) => it.defaultView.getComputedStyle(it.body).backgroundColor);
  frame.remove();

  const attributes = all("*").flatMap((it) => [...it.attributes]);
  return Object.assign(seen, {
    figureName: plot.querySelector("[role=img]").ariaLabel,
    links: attributes.filter((it) => /href|src/.test(it.name)).map((it) => it.value),
    injected: all("b, img").length,
    cells: all("td").map((it) => it.textContent),
    heading: all("h1")[0].textContent,
  });
}

const base64 = (bytes) => btoa(Array.from(bytes, (it) => String.fromCharCode(it)).join(""));

addEventListener("load", async () => {
  const seen = await probe().catch((error) => ({ error: `${error}\n${error.stack}` }));
  const text = base64(new TextEncoder().encode(JSON.stringify(seen)));
  for (const part of text.match(/.{1,3000}/g)) console.log(`SEEN:${part}`);
  console.log("SEEN-ALL");
  if (navigator.userAgent.includes("Firefox")) print(); // Chromium is told to on its command line
});
