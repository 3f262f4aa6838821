// Sorting, the metric switch, highlighting, copying and saving. The page reads without any of it.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  const byText = heading.classList.contains("text");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: byText ? cell.textContent : Number(cell.dataset.value) };
  });
  keyed.sort((a, b) => {
    // Cells without a number go last in either direction.
    const missing = Number.isNaN(a.key) - Number.isNaN(b.key);
    return missing || (byText ? collator.compare(a.key, b.key) : a.key - b.key) * (ascending ? 1 : -1) || 0;
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const heading of all("thead th")) {
  if (heading.closest("table").tBodies[0].rows.length < 2) continue;
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}

for (const box of all(".switch")) {
  const select = box.querySelector("select");
  select.parentElement.hidden = select.length < 2;
  select.addEventListener("change", () => {
    all(".choice", box).forEach((choice, position) => (choice.hidden = position !== select.selectedIndex));
  });
}

// Pointing at a model in a figure fades the others in that figure.
for (const figure of all(".drawing svg")) {
  const focus = (model) => {
    for (const shape of all("[data-model]", figure)) {
      shape.style.opacity = model === undefined || shape.dataset.model === model ? "" : 0.15;
    }
  };
  figure.addEventListener("mouseover", (event) => focus(event.target.dataset.model));
  figure.addEventListener("mouseleave", () => focus(undefined));
}

for (const actions of all(".actions")) actions.hidden = false;

// The newer clipboard interface is denied in a sandboxed frame, such as MLflow's, and over plain HTTP.
for (const button of all("[data-copy]")) {
  const label = button.textContent;
  const put = (event) => {
    event.clipboardData.setData("text/plain", button.dataset.copy);
    event.preventDefault();
  };
  button.addEventListener("click", () => {
    document.addEventListener("copy", put);
    getSelection().selectAllChildren(button); // Safari copies only if something is selected
    const copied = document.execCommand("copy");
    getSelection().removeAllRanges();
    document.removeEventListener("copy", put);
    button.textContent = copied ? "Copied" : "The browser refused";
    setTimeout(() => (button.textContent = label), 1500);
  });
}

async function fileOf(svg, name) {
  const plain = svg.cloneNode(true);
  for (const shape of all("[style]", plain)) shape.removeAttribute("style");
  const text = new XMLSerializer().serializeToString(plain);
  if (name.endsWith(".svg")) return new Blob([text], { type: "image/svg+xml" });
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height); // about 300 dots an inch
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

for (const button of all("[data-save]")) {
  button.addEventListener("click", async () => {
    const link = document.createElement("a");
    link.download = button.dataset.save;
    link.href = URL.createObjectURL(await fileOf(button.closest("figure").querySelector("svg"), link.download));
    link.click();
  });
}

// In a sandboxed frame, such as MLflow's, following a link to a fragment would reload the frame.
for (const link of all("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});
