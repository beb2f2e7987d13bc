// Draws a view with Plotly.

import { cells, numberText, settingOf, titleOf } from "./data.js";

const MOST_ROWS = 45, MOST_DOTS = 150, MOST_TICKS = 30, MOST_BARS = 60, LONGEST_TICK = 22;
const GOLDEN = (Math.sqrt(5) - 1) / 2;
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "star", "hexagon", "triangle-down"];
const CONFIG = { displayModeBar: false, responsive: true };

// Plotly reads tags and entities in any text.
const asText = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const cut = (text, most) => text.length > most ? `${text.slice(0, most - 1)}…` : text;
const finite = (number) => Number.isFinite(number) ? number : null;

function hoverText({ view, along, colour }, point) {
  const lines = [colour, along].filter((dim) => dim >= 0).flatMap((dim) =>
    view.dims[dim].isSample
      ? [
        `${view.dims[dim].name}: ${point.cell}`,
        ...cells.settings.map((setting) => `${setting.name}: ${cut(settingOf(setting, point.cell), 40)}`),
      ]
      : `${titleOf(view.dims[dim])}: ${cut(view.dims[dim].labels[point.place[dim]], 40)}`
  );
  const text = (name) => numberText(view, point[name]);
  if (!Number.isNaN(point.exact)) lines.push(`exact: ${text("exact")}`);
  if (!Number.isNaN(point.value)) lines.push(`simulated: ${text("value")}`);
  if (!Number.isNaN(point.low)) lines.push(`95% interval: ${text("low")} to ${text("high")}`);
  else if (!Number.isNaN(point.value)) lines.push("No interval: the trials have shown no spread");
  if (point.mark) lines.push(cut(point.mark, 40));
  return lines.map(asText).join("<br>");
}

/** Names are drawn at 0, 1, 2 and so on, in the order given, so that none is taken for a number or a date. */
function axisOf(dim, order, asNames, isUpward) {
  const axis = {
    title: { text: asText(dim ? titleOf(dim) : "") },
    automargin: true,
    fixedrange: true,
    zeroline: false,
  };
  if (!asNames) return axis;
  const step = Math.ceil(order.length / (dim?.isScale ? MOST_TICKS / 3 : MOST_ROWS));
  const longest = dim?.isSample && isUpward ? Math.max(LONGEST_TICK, innerWidth / 16) : LONGEST_TICK;
  const tickvals = [...order.keys()].filter((at) => at % step === 0);
  const ticktext = tickvals.map((at) => asText(cut(dim?.labels[order[at]] ?? "", longest)));
  return { ...axis, tickvals, ticktext, range: [-0.5, order.length - 0.5] };
}

function valueAxis(view) {
  const title = { text: asText(cut(view.quantity, 45)) };
  return {
    title,
    automargin: true,
    fixedrange: true,
    zeroline: false,
    tickformat: view.isChance ? "~%" : "",
  };
}

function heatMap(state, rows) {
  const { view, along, colour } = state, marked = rows.flat().filter((point) => point.mark);
  const [xaxis, yaxis] = [along, colour].map((dim) => ({
    ...axisOf(view.dims[dim], [...view.dims[dim].labels.keys()], true, dim === colour),
    showgrid: false,
  }));
  if (!view.dims[colour].isScale) yaxis.range.reverse();
  const traces = [{
    type: "heatmap",
    z: rows.map((row) => row.map((point) => finite(point.known))),
    text: rows.map((row) => row.map((point) => hoverText(state, point))),
    hoverinfo: "text",
    colorscale: "Viridis",
    colorbar: { thickness: 12, tickformat: valueAxis(view).tickformat },
  }, {
    x: marked.map((point) => point.place[along]),
    y: marked.map((point) => point.place[colour]),
    mode: "markers",
    marker: { symbol: "x", color: "white", line: { color: "black", width: 1 } },
    hoverinfo: "skip",
    showlegend: false,
  }];
  const height = Math.min(760, Math.max(340, 140 + 20 * rows.length));
  const caption = "Colour is the exact value where there is one, and otherwise the simulated.";
  return {
    traces,
    layout: { xaxis, yaxis, height },
    caption: caption +
      (marked.length ? " A cross marks a cell that is unfinished, failed or stopped early." : ""),
  };
}

/** A curve leaves off the ends at which nothing is likely, or all is certain. */
function withoutFlatEnds({ view }, rows, order) {
  const tallest = rows.flat().reduce((most, point) => point.known > most ? point.known : most, 0);
  const tells = ({ known }) => known > 1e-4 * tallest && (view.show !== "at_least" || known < 1 - 1e-4);
  const isTelling = order.map((at) => rows.some((row) => tells(row[at])));
  if (!isTelling.includes(true)) return order;
  return order.slice(Math.max(0, isTelling.indexOf(true) - 1), isTelling.lastIndexOf(true) + 2);
}

/** Cells that share a setting are moved a little apart, so that they can be seen. */
function placesBy(setting) {
  const numbers = setting.labels.map((label, at) => setting.isScale ? Number(label) : at);
  const gap = numbers.slice(1).reduce((least, number, at) => Math.min(least, number - numbers[at]), Infinity);
  return setting.levels.map((level, cell) => numbers[level] + 0.5 * gap * (cell * GOLDEN % 1 - 0.5));
}

function dotsOrLines(state, rows) {
  const { view, along, colour, by } = state, dim = view.dims[along], isScale = Boolean(dim?.isScale);
  const isCurve = isScale && view.show !== "expected_value" && view.own.includes(dim);
  const notes = [];
  let order = [...rows[0].keys()];
  if (isScale) order.sort((a, b) => dim.labels[a] - dim.labels[b]);
  if (isCurve) order = withoutFlatEnds(state, rows, order);
  if (order.length < rows[0].length) notes.push("The flat ends are left off, and are in the table.");
  if (by) {
    notes.push("Each mark is a cell. Those in a column differ in their other settings.");
  } else if (!isScale && (order.length > MOST_ROWS || dim?.isSample)) {
    order.sort((a, b) => (finite(rows[0][b].known) ?? -Infinity) - (finite(rows[0][a].known) ?? -Infinity));
    notes.push("The labels are in order of value.");
  }
  const isSideways = !isScale && !by && order.length <= MOST_ROWS;
  const hasDots = Boolean(by) || isSideways || order.length <= MOST_DOTS;
  const isBars = isCurve && view.show === "probability" && rows.length === 1 && order.length <= MOST_BARS;
  const [place, amount] = isSideways ? ["y", "x"] : ["x", "y"];
  const traces = rows.flatMap((row, n) => {
    const points = order.map((at) => row[at]), each = (name) => points.map((point) => finite(point[name]));
    const color = cells.colours[n % cells.colours.length],
      shift = isSideways ? 0.6 * ((n + 0.5) / rows.length - 0.5) : 0;
    const symbol = SYMBOLS[(n + Math.floor(n / SYMBOLS.length)) % SYMBOLS.length];
    const shared = {
      [place]: by ? placesBy(by) : order.map((at, rank) => isScale ? Number(dim.labels[at]) : rank + shift),
      legendgroup: `${n}`,
      showlegend: false,
      hoverinfo: "skip",
      mode: "lines",
    };
    const told = {
      text: points.map((point) => hoverText(state, point)),
      hoverinfo: "text",
      textposition: "none",
    };
    if (!isBars) delete told.textposition;
    const simulated = {
      ...shared,
      ...told,
      [amount]: each("value"),
      type: isBars ? "bar" : "scatter",
      name: colour < 0 ? "" : asText(cut(view.dims[colour].labels[n], 40)),
      showlegend: colour >= 0,
      mode: !hasDots ? "lines" : isScale ? "lines+markers" : "markers",
      line: { color, dash: n < cells.colours.length ? "solid" : "dash" },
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
      symbol: isSideways ? "line-ns" : "line-ew",
      size: 13,
      line: { color: "black", width: 1.5 },
    };
    const drawn = hasDots
      ? { mode: "markers", marker: tick }
      : { line: { color: "black", width: 1, dash: "dot" } };
    const band = [
      { ...shared, [amount]: each("low"), line: { width: 0 } },
      { ...shared, [amount]: each("high"), line: { width: 0 }, fill: "tonexty", fillcolor: `${color}33` },
    ];
    return [...hasDots ? [] : band, simulated, {
      ...shared,
      ...told,
      textposition: undefined,
      ...drawn,
      [amount]: each("exact"),
    }];
  });
  const places = by
    ? axisOf(by, [...by.labels.keys()], !by.isScale)
    : axisOf(dim, order, !isScale, isSideways);
  if (isSideways) places.range.reverse();
  if (isScale && order.length <= 12) places.tickvals = order.map((at) => Number(dim.labels[at]));
  const height = isSideways ? 130 + order.length * Math.max(26, 11 * rows.length) + 30 * (colour >= 0) : 440;
  const hasExact = rows.flat().some((point) => !Number.isNaN(point.exact));
  notes.unshift(`Colours are simulated, with 95% intervals${hasExact ? ", and black marks are exact" : ""}.`);
  if (rows.flat().some((point) => point.mark)) {
    notes.push("A hollow mark is unfinished, failed or stopped early.");
  }
  if (by?.isScale && by.labels.length <= 12) places.tickvals = by.labels.map(Number);
  const layout = { [`${place}axis`]: places, [`${amount}axis`]: valueAxis(view), height };
  return { traces, layout, caption: notes.join(" ") };
}

export async function drawChart(state, rows) {
  const { traces, layout, caption } = (state.form === "heat map" ? heatMap : dotsOrLines)(state, rows);
  const chart = document.getElementById("chart");
  chart.ariaLabel = `Chart of ${state.view.quantity}. The table below has its numbers.`;
  chart.style.height = `${layout.height}px`;
  document.getElementById("caption").textContent =
    `Shown: ${state.view.quantity}. ${caption} Point at a mark, or tap it, for its numbers.`;
  await globalThis.Plotly.react(chart, traces, {
    ...layout,
    margin: { l: 10, r: 10, t: 10, b: 10 },
    font: { family: "system-ui, sans-serif", size: 13, color: "#1f2328" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", align: "left", font: { color: "#1f2328" } },
    dragmode: false,
  }, CONFIG);
}
