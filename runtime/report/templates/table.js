// The table of curves. Only one page of rows is ever in the document, except while it is printed.

const PAGE_ROWS = 15;
const MOST_PRINTED_PICTURES = 2000;
const PRINTED_WIDTH = 640; // what the table has of an A4 or a Letter page, in pixels

const everyRow = words.names.map((_, row) => row);
const wordy = data.facets.filter((facet) => facet.title === "Activity");
const columns = [
  { heading: "Curve" },
  ...data.columns.map((column) => ({ ...column, kind: "number" })),
  ...wordy.map(({ title, labels, member }) => ({ heading: title, keys: member, labels, kind: "wordy" })),
];
const state = {
  chosen: data.facets.map(() => new Set()),
  column: null,
  direction: 1,
  rows: everyRow, // those that are listed, in order
  page: 0,
  row: 0,
  printing: false,
};
let widestTable = 0;

const counted = (count) => count.toLocaleString("en");
const sharedScale = () => ($("#shared").checked ? data.shared : null);
// A browser would break 1e-09 at its hyphen, and "> 10" at its space.
const unbroken = (line) =>
  line
    .split(/((?:[<>] )?-?\d[\d.]{0,20}e[-+]\d+|[<>] -?[\d.]{1,20})/)
    .map((piece, i) => (i % 2 ? html("span", { class: "whole" }, piece) : piece));
// Unlike `disabled`, this leaves the focus where it is.
const enable = (selector, on) => $(selector).setAttribute("aria-disabled", !on);

function tableRow(row, pictured) {
  const name = words.names[row];
  const cells = columns.slice(1).map(({ heading, kind, texts, labels, keys }) => {
    return html("td", { class: kind, "data-heading": heading }, unbroken(texts?.[row] ?? labels[keys[row]]));
  });
  const cautions = words.cautions[row].join(" ");
  const warning = cautions && html("b", { role: "img", title: cautions, "aria-label": cautions }, "!");
  return html(
    "tr",
    { "data-row": row },
    html("th", { scope: "row" }, html("button", { type: "button", title: name, tabindex: -1 }, name)),
    html("td", { class: "picture" }, pictured && thumbnail(curveOf(row), sharedScale())),
    html("td", { class: "caution" }, warning),
    cells,
  );
}

function fitTable() {
  const table = $("#list");
  table.classList.remove("stacked");
  table.classList.toggle("printed", state.printing);
  table.style.width = "min-content";
  const needed = table.offsetWidth;
  table.style.width = "";
  // Its pane only ever widens, so that the pictures beside it stay still from page to page.
  if (!state.printing) $("#panes").style.setProperty("--table", `${(widestTable = Math.max(widestTable, needed))}px`);
  table.classList.toggle("stacked", needed > (state.printing ? PRINTED_WIDTH : $("#found").clientWidth));
}

function showRows() {
  const first = state.page * PAGE_ROWS;
  const shown = state.printing ? state.rows : state.rows.slice(first, first + PAGE_ROWS);
  const rows = document.createDocumentFragment();
  for (const row of shown) rows.append(tableRow(row, shown.length <= MOST_PRINTED_PICTURES));
  $("#list tbody").replaceChildren(rows);
  const span = `${counted(first + 1)}–${counted(first + shown.length)}`;
  $("#page").textContent = shown.length ? span : "No curve matches.";
  enable("#earlier", first > 0);
  enable("#later", first + PAGE_ROWS < state.rows.length);
  enable("#export", shown.length);
  fitTable();
}

// The rows stay as they are unless the page turns, so that text selected in them stays selected.
function showTable(redraw) {
  const focused = $("#list tbody").contains(document.activeElement);
  if (redraw) showRows();
  const [before, current] = [$("#list [aria-current]"), $(`#list [data-row="${state.row}"] button`)];
  before?.removeAttribute("aria-current");
  // The table is one stop for the Tab key, and the arrows move within it.
  before?.setAttribute("tabindex", -1);
  if (current) fill(current, { "aria-current": true, tabindex: 0 }, []);
  if (focused) current?.focus();
}

function showHeadings(sortBy) {
  for (const column of columns) {
    const button = html("button", { type: "button", title: "Sort" }, column.heading);
    button.onclick = () => sortBy(column);
    column.cell = html("th", { scope: "col", class: column.kind ?? "" }, button);
  }
  const [name, ...others] = columns.map(({ cell }) => cell);
  const blank = (kind, label) => html("th", { class: kind, "aria-label": label });
  $("#list thead tr").append(name, blank("picture", "Picture"), blank("caution", "Cautions"), ...others);
}
