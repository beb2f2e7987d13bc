// Draws a view with Plotly.

import { isCurve } from "./address.js";
import { byId, numberAt, numberText, sweep, titleOf } from "./data.js";
import { asText, cut, finite, plainAxis, plot, valueAxis } from "./plotting.js";
import { isFound } from "./verdict.js";

const MOST_ROWS = 45, MOST_DOTS = 150, MOST_TICKS = 30, MOST_BARS = 60, LONGEST_TICK = 22, FEW_TICKS = 12;
const MOST_RINGED = 50, FLAT = 1e-4, THIN_END = 0.01;
const GOLDEN = (Math.sqrt(5) - 1) / 2;
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "star", "hexagon", "triangle-down"];
const RING = { symbol: "circle-open", size: 20, color: "#d1242f", line: { width: 3 } };
const UNSEEN = { showlegend: false, hoverinfo: "skip" };

function labelLines(dim, at) {
  if (dim.settings) {
    const settings = dim.settings.flatMap((setting) => labelLines(setting, setting.levels[at]).slice(0, 1));
    return dim.isNumbered ? [`${dim.name}: ${numberAt(dim, at)}`, ...settings] : settings;
  }
  const meaning = dim.meanings?.[at]?.slice(0, 160).match(/.{1,40}(?:\s|$)|.{40}/g) ?? [];
  return [`${titleOf(dim)}: ${cut(dim.labels[at], 40)}`, ...meaning.map((line) => `  ${line}`)];
}

function hoverText({ view, shown }, point) {
  const lines = shown.toReversed().flatMap((dim) => labelLines(view.dims[dim], point.place[dim]));
  const text = (name) => numberText(view, point[name]);
  if (!Number.isNaN(point.exact)) lines.push(`exact: ${text("exact")}`);
  if (!Number.isNaN(point.value)) lines.push(`simulated: ${text("value")}`);
  if (!Number.isNaN(point.low)) lines.push(`95% interval: ${text("low")} to ${text("high")}`);
  else if (!Number.isNaN(point.value)) lines.push("No interval: the trials have shown no spread");
  if (view.shareTitle) lines.push(`${view.shareTitle}: ${numberText({ isChance: true }, point.share)}`);
  if (point.mark) lines.push(cut(point.mark, 40));
  return lines.map(asText).join("<br>");
}

/** Names are drawn at 0, 1, 2 and so on, in the order given, so that none is taken for a number or a date. */
function namesAxis(dim, order, isUpward) {
  const axis = { ...plainAxis(dim ? titleOf(dim) : ""), range: [-0.5, order.length - 0.5] };
  if (dim?.settings && order.length > MOST_ROWS) return { ...axis, tickvals: [], range: undefined };
  const most = isUpward ? MOST_ROWS : Math.min(MOST_ROWS, innerWidth / 24);
  const step = Math.ceil(order.length / (dim?.isScale ? MOST_TICKS / 3 : most));
  const longest = isUpward ? Math.max(LONGEST_TICK, Math.min(innerWidth, 1000) / 16) : LONGEST_TICK;
  const tickvals = [...order.keys()].filter((at) => at % step === 0);
  const ticktext = tickvals.map((at) => asText(cut(dim?.labels[order[at]] ?? "", longest)));
  return { ...axis, tickvals, ticktext };
}

function amountsAxis(dim, places) {
  const axis = plainAxis(titleOf(dim));
  return places.length > FEW_TICKS || dim.numbers
    ? axis
    : { ...axis, tickvals: places.map((at) => numberAt(dim, at)) };
}

/** Plotly would stretch the scale of equal chances past 0 or 100%. */
function colourRange(view, values) {
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const greatest = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return view.isChance && !(greatest - least > 1e-9 * greatest) ? { zmin: 0, zmax: 1 } : {};
}

function heatMap(state, rows) {
  const { view, along, colour, kept } = state;
  const [xaxis, yaxis] = [along, colour].map((dim) => ({
    ...namesAxis(view.dims[dim], kept[dim], dim === colour),
    showgrid: false,
  }));
  if (!view.dims[colour].isScale) yaxis.range?.reverse();
  const marks = (test, marker) => {
    const places = rows.flatMap((row, y) => row.flatMap((point, x) => test(point) ? [[x, y]] : []));
    return { ...UNSEEN, x: places.map(([x]) => x), y: places.map(([, y]) => y), mode: "markers", marker };
  };
  const crosses = marks(
    (point) => point.mark && !Number.isNaN(point.known),
    { symbol: "x", color: "white", line: { color: "black", width: 1 } },
  );
  const z = rows.map((row) => row.map((point) => finite(point.known)));
  const { title, tickformat } = valueAxis(view.quantity, view.isChance);
  const traces = [
    {
      type: "heatmap",
      z,
      ...colourRange(view, z.flat().filter((value) => value !== null)),
      text: rows.map((row) => row.map((point) => hoverText(state, point))),
      hoverinfo: "text",
      colorscale: "Viridis",
      colorbar: { thickness: 12, tickformat, title: { ...title, side: "right" } },
    },
    crosses,
    marks((point) => isFound(state, point), { ...RING, size: 9, line: { width: 2 } }),
  ];
  const notes = ["Colour is the exact value where there is one, and otherwise the simulated."];
  if (crosses.x.length) notes.push("A cross marks a cell that is unfinished, failed or stopped early.");
  if (z.flat().includes(null)) notes.push("A blank has no results.");
  return {
    traces,
    layout: { xaxis, yaxis, height: Math.min(760, Math.max(340, 160 + 20 * rows.length)) },
    notes,
  };
}

/** A curve leaves off the ends at which nothing is likely, all is certain, or few games are left. */
function withoutFlatEnds({ view }, dim, rows, order) {
  const height = dim.isStep ? (point) => point.share ?? 1 : (point) => point.known;
  const tallest = rows.flat().reduce((most, point) => height(point) > most ? height(point) : most, 0);
  const tells = (point) =>
    height(point) > (dim.isStep ? THIN_END : FLAT) * tallest &&
    (view.column !== "at_least" || point.known < 1 - FLAT);
  const isTelling = order.map((at) => rows.some((row) => tells(row[at])));
  if (!isTelling.includes(true)) return order;
  if (dim.isStep) return order.slice(0, isTelling.lastIndexOf(true) + 1);
  return order.slice(Math.max(0, isTelling.indexOf(true) - 1), isTelling.lastIndexOf(true) + 2);
}

/** Cells that share a setting are moved a little apart, so that they can be seen. */
function placesBy(setting, cells) {
  const numbers = setting.labels.map((label, at) => setting.isScale ? Number(label) : at);
  const gap = numbers.slice(1).reduce((least, number, at) => Math.min(least, number - numbers[at]), Infinity);
  return cells.map((cell) => numbers[setting.levels[cell]] + 0.5 * gap * (cell * GOLDEN % 1 - 0.5));
}

/** Chooses which of a row's points are drawn, in what order, and says so. */
function arrange(state, rows) {
  const { view, along, placed, goal } = state, dim = view.dims[along], order = [...rows[0].keys()];
  if (dim && isCurve(dim)) {
    const middle = withoutFlatEnds(state, dim, rows, order);
    const ends = dim.isStep ? "The steps that under 1% of games reach" : "The flat ends";
    return [middle, middle.length < order.length ? `${ends} are left off, and are in the table.` : ""];
  }
  if (placed) return [order, "Each mark is a cell. Those in a column differ in their other settings."];
  if (!dim || dim.isScale || (order.length <= MOST_ROWS && !dim.settings)) return [order, ""];
  const value = (at) => finite((goal === "lowest" ? -1 : 1) * rows[0][at].known) ?? -Number.MAX_VALUE;
  return [order.sort((a, b) => value(b) - value(a)), "The labels are in order of value."];
}

/** One colour's estimates, their intervals as bars or a band, and their exact values. */
function seriesTraces(state, points, positions, n, { hasDots, isBars, isLine, place, amount }) {
  const { view, colour } = state, each = (name) => points.map((point) => finite(point[name]));
  const color = sweep.colours[n % sweep.colours.length];
  const symbol = SYMBOLS[(n + Math.floor(n / SYMBOLS.length)) % SYMBOLS.length];
  const shared = { ...UNSEEN, [place]: positions, mode: "lines" };
  const told = { text: points.map((point) => hoverText(state, point)), hoverinfo: "text" };
  const line = { color, dash: n < sweep.colours.length ? "solid" : "dash" };
  const simulated = {
    ...shared,
    ...told,
    ...isBars ? { type: "bar", textposition: "none" } : { type: "scatter" },
    [amount]: each("value"),
    name: colour < 0 ? "" : asText(cut(view.dims[colour].labels[points[0].place[colour]], 40)),
    showlegend: colour >= 0,
    mode: !hasDots ? "lines" : isLine ? "lines+markers" : "markers",
    line,
    marker: { color, size: 8, symbol: points.map((point) => point.mark ? `${symbol}-open` : symbol) },
    [`error_${amount}`]: {
      visible: hasDots,
      array: points.map((point) => finite(point.high - point.value)),
      arrayminus: points.map((point) => finite(point.value - point.low)),
      color: isBars ? "#222" : color,
      thickness: 1.5,
      width: 0,
    },
  };
  const tick = {
    symbol: place === "y" ? "line-ns" : "line-ew",
    size: 13,
    line: { color: "black", width: 1.5 },
  };
  const drawn = hasDots
    ? { mode: "markers", marker: tick }
    : { line: { color: "black", width: 1, dash: "dot" } };
  const traces = [simulated, { ...shared, ...told, ...drawn, [amount]: each("exact") }];
  if (!hasDots) traces.unshift(band(points, positions, color));
  if (view.dims[state.along]?.isStep && view.shareTitle) {
    traces.push({ ...shared, y: each("share"), yaxis: "y2", line });
  }
  const ringed = [...points.keys()].filter((at) => isFound(state, points[at]));
  if (ringed.length && ringed.length <= MOST_RINGED) {
    const ring = {
      [place]: ringed.map((at) => positions[at]),
      [amount]: ringed.map((at) => points[at].known),
    };
    traces.push({ ...UNSEEN, ...ring, mode: "markers", marker: RING });
  }
  return traces;
}

/** Each stretch that has intervals is one closed shape, so that a gap is never filled in. */
function band(points, positions, color) {
  const stretches = [[]];
  points.forEach((point, at) => {
    if (Number.isFinite(point.low + point.high)) stretches.at(-1).push(at);
    else if (stretches.at(-1).length) stretches.push([]);
  });
  const outline = stretches.flatMap((stretch) => [
    ...stretch.map((at) => [positions[at], points[at].high]),
    ...stretch.toReversed().map((at) => [positions[at], points[at].low]),
    [null, null],
  ]);
  const [x, y] = [0, 1].map((part) => outline.map((corner) => corner[part]));
  return { ...UNSEEN, x, y, mode: "lines", line: { width: 0 }, fill: "toself", fillcolor: `${color}33` };
}

function dotsOrLines(state, rows) {
  const { view, along, colour, placed } = state, dim = view.dims[along], isLine = Boolean(dim?.isScale);
  const [order, arrangement] = arrange(state, rows), labels = order.map((at) => rows[0][at].place[along]);
  const isSideways = !isLine && !placed && order.length <= MOST_ROWS;
  const isCrowded = isLine && rows.length * order.length > MOST_DOTS;
  const isBars = isLine && view.column === "probability" && rows.length === 1 && order.length <= MOST_BARS;
  const hasDots = Boolean(placed) ||
    !(order.length > MOST_DOTS || isCrowded || (dim?.isStep && order.length > 1));
  const [place, amount] = isSideways ? ["y", "x"] : ["x", "y"];
  const traces = rows.flatMap((row, n) => {
    const shift = isLine ? 0 : 0.6 * ((n + 0.5) / rows.length - 0.5);
    const positions = placed
      ? placesBy(placed, labels)
      : labels.map((at, rank) => isLine ? numberAt(dim, at) : rank + shift);
    // An option keeps its colour when others are left out, as long as there are colours enough.
    const own = view.dims[colour]?.labels.length <= 2 * sweep.colours.length ? row[0].place[colour] : n;
    const style = { hasDots, isBars, isLine, place, amount };
    return seriesTraces(state, order.map((at) => row[at]), positions, own, style);
  });
  const [across, ticks] = placed ? [placed, [...placed.labels.keys()]] : [dim, labels];
  const places = across?.isScale ? amountsAxis(across, ticks) : namesAxis(across, ticks, isSideways);
  if (isSideways) places.range.reverse();
  const legend = colour < 0 ? 0 : 30 + 20 * Math.ceil(rows.length * 160 / Math.min(innerWidth, 1000));
  const layout = {
    [`${place}axis`]: places,
    [`${amount}axis`]: valueAxis(view.quantity, view.isChance),
    height: legend + (isSideways ? 130 + order.length * Math.max(26, 11 * rows.length) : 410),
    legendTitle: colour < 0 ? "" : titleOf(view.dims[colour]),
  };
  const points = rows.flat(), hasExact = points.some((point) => !Number.isNaN(point.exact));
  const exact = hasExact ? `, and black ${hasDots ? "marks" : "dots"} are exact` : "";
  const notes = [
    `Colours are simulated, with 95% intervals${hasDots ? "" : " as bands"}${exact}.`,
    arrangement,
  ];
  if (hasDots && points.some((point) => point.mark)) {
    notes.push("A hollow mark is unfinished, failed or stopped early.");
  }
  if (dim?.isStep && view.shareTitle) {
    layout.height += 120;
    layout.yaxis.domain = [0.3, 1];
    layout.yaxis2 = {
      ...valueAxis(view.shareTitle.toLowerCase(), true),
      domain: [0, 0.23],
      range: [0, 1.05],
    };
    layout.xaxis.anchor = "y2";
    notes.push("Each step's mean is among the games that had a value there, whose share is drawn below it.");
  }
  return { traces, layout, notes };
}

export async function drawChart(state, rows) {
  const chart = byId("chart"), caption = byId("caption");
  chart.hidden = caption.hidden = rows.flat().every((point) => Number.isNaN(point.known));
  if (chart.hidden) return;
  const { traces, layout, notes } = (state.form === "heat map" ? heatMap : dotsOrLines)(state, rows);
  chart.ariaLabel = `Chart of ${state.view.quantity}. The table below has its numbers.`;
  caption.textContent = [
    `Shown: ${state.view.quantity}.`,
    ...notes,
    "Point at a mark, or tap it, for its numbers.",
  ]
    .filter(Boolean).join(" ");
  await plot(chart, traces, layout);
}
