// Fits the page to its width, at first and whenever that changes.

const PAPER = 680; // the pixels across an A4 or US Letter sheet, within its margins
const FOLDED_FROM = 40; // rows

function fitTable(box) {
  box.classList.remove("tight", "stacked");
  const table = box.querySelector("table");
  for (const remedy of ["tight", "stacked"]) {
    if (table.offsetWidth > box.clientWidth) box.classList.add(remedy);
  }
}

function foldIfLong(box) {
  const rows = box.querySelector("tbody").rows.length;
  if (rows < FOLDED_FROM) return;
  const button = Object.assign(document.createElement("button"), { type: "button" });
  const toggle = () => {
    button.textContent = box.classList.toggle("folded") ? `Show all ${rows} rows` : "Show fewer rows";
    fitTable(box);
  };
  button.onclick = toggle;
  box.querySelector("table").after(button);
  toggle();
}

const tables = [...document.querySelectorAll(".table")];
const figures = [...document.querySelectorAll("figure")].map((element) => new Figure(element));
tables.forEach(foldIfLong);

let laidOutFor = null;
async function layOut() {
  const width = document.querySelector("h1").clientWidth;
  if (width === laidOutFor || !width) return;
  laidOutFor = width;
  delete document.body.dataset.drawn;
  document.body.style.setProperty("--width", `${width}px`);
  document.body.style.setProperty("--to-paper", Math.min(PAPER / width, 1));
  for (const box of tables) {
    // Folded rows are printed, so they must fit too.
    const isFolded = box.classList.contains("folded");
    box.classList.remove("folded");
    fitTable(box);
    box.classList.toggle("folded", isFolded);
  }
  for (const figure of figures) {
    await figure.draw(width);
    // Let the reader start on the answer while later figures are drawn.
    await new Promise((resolve) => setTimeout(resolve));
    if (width !== laidOutFor) return;
  }
  document.body.dataset.drawn = "true";
}
addEventListener("resize", () => matchMedia("print").matches || layOut());
layOut();
