"use strict";

// A link to a figure opens the folds around it.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  return target;
}

function sortBy(heading) {
  const descending = heading.ariaSort === "ascending";
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const body = heading.closest("table").tBodies[0];
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const compare = (a, b) => Number(a) - Number(b) || a.localeCompare(b, "en", { numeric: true });
  body.append(...[...body.rows].sort((a, b) => (descending ? -1 : 1) * compare(text(a), text(b))));
}

// Each panel can be saved from the page alone, when the folder of figures was not sent with it.
function addSaveLink(panel, name) {
  const link = Object.assign(document.createElement("a"), { textContent: "Save", href: "#", download: name });
  link.addEventListener("click", () => {
    const svg = new XMLSerializer().serializeToString(panel.querySelector("svg"));
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  });
  panel.append(link);
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelectorAll(".panel").forEach((panel, i) => addSaveLink(panel, `${figure.id}_${i + 1}.svg`));
}
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const link of document.querySelectorAll(".findings a")) {
  link.addEventListener("click", () => reveal(link.hash));
}
reveal(location.hash)?.scrollIntoView();
