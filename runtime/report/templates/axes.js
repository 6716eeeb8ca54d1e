// Elements, and axes laid out from the measured size of their text. Text only ever enters as a text node.

const [LABEL_SIZE, TITLE_SIZE, TITLE_LINE] = [11, 12, 15]; // as in page.css
const LABEL_GAP = 8;
const ZERO_ROOM = 34; // for dose 0, left of a break

const $ = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const path = (kind, d) => svg("path", { class: kind, d });
const text = (kind, x, y, content) => svg("text", { class: kind, x, y }, content);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function extent(values) {
  const finite = values.filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b), Infinity), finite.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function padded([low, high], share) {
  if (low > high) return [0, 1];
  const room = high - low > 1e-12 * Math.abs(high) ? share * (high - low) : Math.abs(high) / 2 || 1;
  return [low - room, high + room];
}

function short(value, digits = 12) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const plain = size === 0 || (size >= 1e-3 && size < 1e5);
  return (plain ? String(rounded) : rounded.toExponential().replace("e+", "e")).replaceAll("-", "−");
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= 0.9 * rough);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

const ruler = document.createElement("canvas").getContext("2d");
function widthOf(content, size = LABEL_SIZE) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(content).width;
}

// Lines that fit a width, broken at spaces where there are any.
function wrapped(content, width) {
  const lines = [""];
  const fits = (line) => widthOf(line.trimEnd(), TITLE_SIZE) <= width;
  for (const word of content.split(/(?<=\s)/)) {
    for (const piece of fits(word) ? [word] : word) {
      if (fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
      else lines.push(piece);
    }
  }
  return lines;
}

const titleLines = (kind, x, top, lines) =>
  lines.map((line, i) => text(`title ${kind}`, x, top + TITLE_SIZE + i * TITLE_LINE, line));

// Every nth label, for the least n at which none touches the next. Each gains the place of its text, kept in the frame.
function spacedOut(labels, width) {
  const placed = labels.map(([at, name]) => {
    const half = widthOf(name) / 2 + 1;
    return { at, name, half, middle: clamp(at, half, width - half) };
  });
  const clear = (own, i, all) => !i || all[i - 1].middle + all[i - 1].half + LABEL_GAP <= own.middle - own.half;
  for (let stride = 1; ; stride++) {
    const kept = placed.filter((_, i) => i % stride === 0);
    if (kept.every(clear)) return kept;
  }
}

// At most about `count` pairs of a place and its label.
function ticks([low, high], log, count) {
  const even = (from, to) => multiples(roundStep((to - from) / count), from, to);
  if (!log) return even(low, high).map((value) => [value, short(value)]);
  const powers = multiples(Math.ceil((high - low) / count), low - 1, high).map((power) => 10 ** power);
  const finer = high - low < Math.min(count / 2.5, 2.5) ? powers.flatMap((p) => [p, 2 * p, 5 * p]) : powers;
  return (high - low < 0.9 ? even(10 ** low, 10 ** high) : finer)
    .map((value) => [Math.log10(value), short(value)])
    .filter(([place]) => place >= low && place <= high);
}

const scale =
  ([low, high], from, to) =>
  (place) =>
    clamp(from + ((place - low) / (high - low)) * (to - from), -1e4, 1e4);

function polyline(xs, ys) {
  const known = (i) => Number.isFinite(xs[i] + ys[i]);
  return xs.map((x, i) => (known(i) ? `${known(i - 1) ? "L" : "M"}${x.toFixed(1)} ${ys[i].toFixed(1)}` : "")).join("");
}

// Axes about a plot of this height. Each is {range, log, title}. `x.zero` keeps a place for dose 0, and `y.below` is
// room between the plot and the axis.
function frame(room, plotHeight, label, x, y) {
  const width = Math.max(room, 200);
  // A long title does not fit along the side, so it goes above.
  const beside = widthOf(y.title, TITLE_SIZE) <= plotHeight;
  const above = beside ? [] : wrapped(y.title, width - 4);
  const top = 8 + above.length * TITLE_LINE + (beside ? 0 : 4);
  const floor = top + plotHeight;
  const bottom = floor + (y.below ?? 0);
  const toY = scale(y.range, floor, top);
  const up = (y.ticks ?? ticks(y.range, y.log, plotHeight / 32)).map(([place, name]) => [toY(place), name]);
  const left = Math.ceil((beside ? 26 : 8) + Math.max(20, ...up.map(([, name]) => widthOf(name))));
  const [right, zero, start] = [width - 14, left + 10, left + (x.zero ? ZERO_ROOM : 0)];
  const toX = scale(x.range, start, right);
  const usual = x.ticks ?? ticks(x.range, x.log, Math.max((right - start) / 48, 4));
  const marks = usual.map(([place, name]) => [toX(place), name]);
  const pastZero = ([at, name]) => at - widthOf(name) / 2 > zero + LABEL_GAP;
  const across = spacedOut(x.zero ? marks.filter(pastZero) : marks, width);
  if (x.zero) across.push({ at: zero, middle: zero, name: "0" });
  const under = wrapped(x.title, width - 4);
  const height = bottom + 26 + under.length * TITLE_LINE;
  const half = Math.max(...under.map((line) => widthOf(line, TITLE_SIZE))) / 2;
  const base = x.zero ? `M${left} ${bottom}h20m-2 4l4 -8m4 0l-4 8m2 -4H${right}` : `M${left} ${bottom}H${right}`;
  // What is drawn in here is clipped to the plot.
  const [from, tall] = [top - 8, plotHeight + 8];
  const inside = svg("svg", { y: from, width, height: tall, viewBox: `0 ${from} ${width} ${tall}` });
  const root = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    path("grid", up.map(([at]) => `M${left} ${at}H${right}`).join("")),
    path("axis", base + across.map(({ at }) => `M${at} ${bottom}v4`).join("")),
    across.map(({ middle, name }) => text("", middle, bottom + 17, name)),
    up.map(([at, name]) => text("end", left - 5, Math.min(at + 4, bottom + 1), name)),
    titleLines("", Math.min((left + right) / 2, width - half - 2), bottom + 22, under),
    titleLines("start", 2, 0, above),
    beside && svg("text", { class: "title", transform: `translate(13 ${(top + floor) / 2}) rotate(-90)` }, y.title),
    inside,
  );
  return { root, inside, toX, toY, zero, left, start, right, top, floor, bottom };
}
