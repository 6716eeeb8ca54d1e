// The plates' heat maps. Each is a small picture, and the chosen one is also drawn large.

const MOST_WELL_SIZE = 34; // pixels
const PLATE_MARGIN = 22; // for the rows' letters and the columns' numbers
const SHADES = { none: [247, 247, 244], full: [24, 79, 140], opposite: [194, 65, 12] };
const [NO_EFFECT, FULL_EFFECT, NO_SIGNAL] = [1, 2, -32768]; // as in heat_maps.py

const { plates } = data;
const thumbnails = [...document.querySelectorAll(".thumbnails button")];
let chosenPlate = 0;

function shadeOf(response) {
  const share = clamp((response - plates.levels[0]) / (plates.levels[1] - plates.levels[0]), -1, 1);
  const end = share < 0 ? SHADES.opposite : SHADES.full;
  return SHADES.none.map((own, i) => Math.round(own + Math.abs(share) * (end[i] - own)));
}

function wellsOf(plate) {
  const wells = [];
  for (let i = plates.starts[plate]; i < plates.starts[plate + 1]; i++) {
    const response = plates.tenths[i] === NO_SIGNAL ? NaN : plates.tenths[i] / 10;
    wells.push({ row: plates.row[i], column: plates.column[i], role: plates.role[i], curve: plates.curve[i], response });
  }
  return wells;
}

const rowLetters = (row) => (row >= 26 ? "A" : "") + String.fromCharCode(65 + (row % 26));

function paintThumbnail(canvas, plate) {
  const [rows, columns] = plates.shapes[plate];
  const image = new ImageData(columns, rows);
  for (const { row, column, response } of wellsOf(plate))
    if (!Number.isNaN(response)) image.data.set([...shadeOf(response), 255], 4 * (row * columns + column));
  Object.assign(canvas, { width: columns, height: rows }).getContext("2d").putImageData(image, 0, 0);
}

function wellMarks({ row, column, role, curve, response }, size) {
  const [x, y, r] = [PLATE_MARGIN + column * size, PLATE_MARGIN + row * size, size / 6];
  const what = role === NO_EFFECT ? "no effect" : role === FULL_EFFECT ? "full effect" : headingOf(curve);
  const known = !Number.isNaN(response);
  const tip = svg("title", {}, `${rowLetters(row)}${column + 1}, ${what}: ${known ? short(response) : "left out"}`);
  const fill = known ? `rgb(${shadeOf(response)})` : "transparent";
  const well = svg("rect", { class: "well", x, y, width: size - 1, height: size - 1, fill, "data-curve": curve }, tip);
  const [cx, cy] = [x + size / 2 - 0.5, y + size / 2 - 0.5];
  const cross = `M${cx - r} ${cy - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
  return [well, role === NO_EFFECT && svg("circle", { class: "control", cx, cy, r }), role === FULL_EFFECT && path("control", cross)];
}

function colourKey(left, top, width) {
  const [none, full] = plates.levels;
  const [range, steps] = [[none - (full - none) / 2, full].sort((a, b) => a - b), 30];
  const [toX, toResponse] = [scale(range, left, left + width), scale([0, steps], ...range)];
  const bars = Array.from({ length: steps }, (_, i) => {
    const fill = `rgb(${shadeOf(toResponse(i + 0.5))})`;
    return svg("rect", { x: toX(toResponse(i)), y: top, width: width / steps + 0.5, height: 8, fill });
  });
  const labels = multiples(50, ...range).map((value) => text("", toX(value), top + 21, short(value)));
  return [...bars, ...labels, text("start", left + width + 8, top + 8, data.responseName)];
}

function heatMap(plate, room) {
  const [rows, columns] = plates.shapes[plate];
  const size = Math.min((room - PLATE_MARGIN) / columns, MOST_WELL_SIZE);
  const stride = Math.ceil(18 / size);
  const [width, bottom] = [PLATE_MARGIN + columns * size, PLATE_MARGIN + rows * size];
  const middle = (index) => PLATE_MARGIN + (index + 0.5) * size;
  return svg(
    "svg",
    { width, height: bottom + 36, viewBox: `0 0 ${width} ${bottom + 36}`, role: "img", "aria-label": "Heat map" },
    multiples(stride, 0, columns - 1).map((column) => text("", middle(column), PLATE_MARGIN - 6, `${column + 1}`)),
    multiples(stride, 0, rows - 1).map((row) => text("end", PLATE_MARGIN - 4, middle(row) + 4, rowLetters(row))),
    wellsOf(plate).map((well) => wellMarks(well, size)),
    colourKey(PLATE_MARGIN, bottom + 10, Math.min(180, width / 2)),
  );
}

function showPlate(plate = chosenPlate) {
  if (!plates) return;
  chosenPlate = plate;
  thumbnails.forEach((button, i) => button.setAttribute("aria-pressed", i === plate));
  const { Plate, Flags, ...figures } = plates.cells[plate];
  $("#plate h3").textContent = `Plate ${Plate}`;
  const cautions = [plates.reasons[plate], Flags && `Flagged for ${Flags}.`].filter(Boolean);
  $("#plate ul").replaceChildren(...cautions.map((caution) => html("li", {}, caution)));
  $("#plate thead tr").replaceChildren(...plates.headings.map((own) => html("th", { scope: "col" }, own)));
  $("#plate tbody tr").replaceChildren(...plates.headings.map((own) => html("td", {}, figures[own])));
  const chart = $("#plate .chart");
  const placed = plates.starts[plate + 1] > plates.starts[plate];
  chart.replaceChildren(placed ? heatMap(plate, chart.clientWidth) : "The table does not say where its wells are.");
}

function showPlates() {
  if (!plates) return;
  thumbnails.forEach((button, plate) => {
    paintThumbnail(button.firstElementChild, plate);
    button.onclick = () => showPlate(plate);
  });
  $("#plate .chart").onclick = ({ target }) => {
    const row = Number(target.dataset.curve ?? -1);
    if (row < 0) return;
    if (!state.rows.includes(row)) $("#clear").click();
    select(row);
    $("#detail").scrollIntoView();
  };
  showPlate(Math.max(plates.cells.findIndex(({ Status }) => Status === "failed"), 0));
}
