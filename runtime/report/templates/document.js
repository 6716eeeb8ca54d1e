// The pictures of a document: a colour for each trace, with its points and its curve.

const PLOT_HEIGHT = 230;
const COLOURS = ["#2b7bc4", "#dd7a1c", "#3a9d5d", "#c9474f", "#8b69c4", "#96705c", "#d36fb5", "#1fa5b5", "#a3a325"];

const numbers = (values) => values.map((value) => value ?? NaN);

function traceMarks({ name, x, y, side, line }, colour, toX, toY, logDose) {
  const [xs, ys] = [numbers(line[0]).map(toX), numbers(line[1]).map(toY)];
  const first = Number(logDose && line[0][0] === 0);
  const points = x.map((dose, i) => {
    const [cx, cy] = [toX(dose), toY(y[i])];
    const tip = svg("title", {}, `${name && `${name}, `}${short(dose, 6)}: ${["<", "", ">"][side[i] + 1]}${short(y[i], 6)}`);
    if (!Number.isFinite(cx + cy)) return null;
    if (side[i]) return svg("path", { stroke: "currentColor", d: `M${cx - 4} ${cy}h8l-4 ${-7 * side[i]}z` }, tip);
    // Points with no curve of their own are hollow.
    return svg("circle", { cx, cy, r: 3, stroke: "currentColor", fill: "currentColor", "fill-opacity": xs.length ? 0.7 : 0 }, tip);
  });
  return svg(
    "g",
    { class: "trace", color: colour },
    path("line", polyline(xs.slice(first), ys.slice(first))),
    first && path("line dotted", polyline(xs.slice(0, 2), ys.slice(0, 2))),
    points,
  );
}

function bandMark({ edges: [x, lower, upper] }, colour, toX, toY) {
  const [xs, ys] = [[...x, ...[...x].reverse()], [...lower, ...[...upper].reverse()]];
  const outline = polyline(numbers(xs).map(toX), numbers(ys).map(toY));
  return svg("path", { class: "expected", style: `fill: ${colour}`, "fill-opacity": 0.2, d: outline });
}

function drawPicture(chart, { traces, bands, categories, log_dose, log_response, x_label, y_label }) {
  const [across, up] = [log_dose ? Math.log10 : Number, log_response ? Math.log10 : Number];
  const doses = traces.flatMap(({ x }) => x);
  const seen = extent(numbers([...traces.flatMap(({ y }) => y), ...bands.flatMap(({ edges }) => edges.slice(1).flat())]).map(up));
  const places = categories.length
    ? { range: [-0.5, categories.length - 0.5], ticks: categories.map((name, i) => [i, name]) }
    : { range: padded(extent(doses.map(across)), 0.04), log: log_dose, zero: log_dose && doses.includes(0) };
  const [floor, ceiling] = padded(seen, 0.35);
  const drawn = extent(traces.flatMap(({ line }) => numbers(line[1])).map(up)).map((end) => clamp(end, floor, ceiling));
  const axes = frame(
    chart.clientWidth,
    PLOT_HEIGHT,
    `${y_label} against ${x_label}`,
    { ...places, title: x_label },
    { range: padded(extent([...seen, ...drawn]), 0.06), log: log_response, title: y_label },
  );
  const toX = (dose) => (log_dose && dose === 0 ? axes.zero : axes.toX(across(dose)));
  const colourOf = (i) => COLOURS[i % COLOURS.length];
  const toY = (y) => axes.toY(up(y));
  axes.inside.append(...bands.map((band) => bandMark(band, colourOf(band.trace), toX, toY)));
  axes.inside.append(...traces.map((trace, i) => traceMarks(trace, colourOf(i), toX, toY, log_dose)));
  const named = traces.length <= COLOURS.length ? traces : [];
  const keys = named.map(({ name }, i) => name && html("span", {}, html("b", { style: `color: ${colourOf(i)}` }, "● "), name));
  chart.replaceChildren(axes.root, html("p", { class: "key quiet" }, keys));
}

const charts = document.querySelectorAll(".figures .chart");
let drawnWidth;
window.onresize = () => {
  if (drawnWidth !== document.body.clientWidth) charts.forEach((chart, i) => drawPicture(chart, data.pictures[i]));
  drawnWidth = document.body.clientWidth;
};
window.onresize();
