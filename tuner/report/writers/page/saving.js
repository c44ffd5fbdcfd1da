// Takes things out of the page: figures as files, and tables and code through the clipboard.

const PNG_DOTS_AN_INCH = 300;
const CSS_PIXELS_AN_INCH = 96;
const NOTICE_MILLISECONDS = 2000;

function download(name, blob) {
  create("a", { href: URL.createObjectURL(blob), download: name }).click();
}

// Where the browser refuses the clipboard, the text is saved as a file.
function copyButton(label, text, fileName, subject) {
  const copy = async ({ currentTarget }) => {
    try {
      await navigator.clipboard.writeText(text);
      currentTarget.textContent = "Copied";
    } catch {
      download(fileName, new Blob([text]));
      currentTarget.textContent = `Saved as ${fileName}`;
    }
    setTimeout(() => (currentTarget.textContent = label), NOTICE_MILLISECONDS);
  };
  return create("button", { type: "button", onclick: copy, title: subject, ariaLive: "polite" }, label);
}

async function asPng(svg) {
  const image = create("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const scale = PNG_DOTS_AN_INCH / CSS_PIXELS_AN_INCH;
  const [width, height] = [image.width, image.height].map((it) => Math.round(scale * it));
  const canvas = create("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

for (const figure of document.querySelectorAll("figure.plot")) {
  const svg = () => new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const saving = (kind, blob) =>
    button(
      `Save ${kind}`,
      async () => download(`${figure.id}.${kind.toLowerCase()}`, await blob()),
      `Save ${kind} of ${figure.dataset.name}`,
    );
  const enlarge = button("Enlarge", () => {
    enlarge.textContent = figure.classList.toggle("enlarged") ? "Fit to the screen" : "Enlarge";
  });
  enlarge.className = "enlarge";
  const saveSvg = saving("SVG", () => new Blob([svg()], { type: "image/svg+xml" }));
  const savePng = saving("PNG", () => asPng(svg()));
  figure.append(create("div", { className: "tools actions" }, saveSvg, savePng, enlarge));
}

for (const figure of document.querySelectorAll("figure.table")) {
  const text = (format) => figure.querySelector(`[data-format="${format}"]`).content.textContent;
  const subject = `All rows of ${figure.dataset.name}`;
  const forExcel = () => new Blob(["\uFEFF", text("CSV")], { type: "text/csv" }); // marked as UTF-8
  figure.querySelector(".actions").append(
    copyButton("Copy CSV", text("CSV"), `${figure.id}.csv`, subject),
    copyButton("Copy LaTeX", text("LaTeX"), `${figure.id}.tex`, subject),
    button("Save CSV", () => download(`${figure.id}.csv`, forExcel()), `Save CSV of ${figure.dataset.name}`),
  );
}

for (const code of document.querySelectorAll("pre")) {
  const copy = copyButton("Copy", code.textContent, "copied.txt", "The text above");
  code.after(create("div", { className: "tools actions" }, copy));
}
