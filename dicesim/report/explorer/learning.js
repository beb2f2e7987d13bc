// The learning curves of one cell of learned play.

import { arrangeIn, choice } from "./controls.js";
import { byId, countText, sweep } from "./data.js";
import { asText, cut, plainAxis, plot, valueAxis } from "./plotting.js";

const LEARNING_HEIGHT = 340;
let drawnCurves = null;

function practiceTraces({ players }) {
  return players.flatMap(({ name, learners }, n) =>
    learners.map((curve, learner) => ({
      x: curve.map(([games]) => games),
      y: curve.map(([, payoff]) => payoff),
      mode: curve.length > 1 ? "lines" : "markers",
      name: asText(cut(name, 40)),
      showlegend: players.length > 1 && learner === 0,
      line: { color: sweep.colours[n % sweep.colours.length], width: 1.5 },
      hoverinfo: "x+y",
    }))
  );
}

function shortfallTrace({ shortfalls, games, isChance }) {
  const points = [...shortfalls, [games, 0, 0, 0]], scale = isChance ? 100 : 1;
  const gap = (one, other) => one === null || other === null ? null : scale * (one - other);
  return {
    x: points.map(([played]) => played),
    y: points.map(([, value]) => gap(value, 0)),
    error_y: {
      array: points.map(([, value, , high]) => gap(high, value)),
      arrayminus: points.map(([, value, low]) => gap(value, low)),
      width: 0,
    },
    mode: "lines+markers",
    line: { color: "#1f2328" },
    hoverinfo: "x+y",
  };
}

function progressText({ games, wasImproving, hadLevelledOff }) {
  const after = `After ${countText(games)} practice games`;
  if (wasImproving) return `${after}, the learners were still improving.`;
  return hadLevelledOff
    ? `${after}, play had levelled off.`
    : `${after}, it is unclear whether more would help.`;
}

export async function drawLearning({ learningCell }) {
  const { cells, leftOut } = sweep.learning, section = byId("learning");
  const curves = cells.find(({ name }) => name === learningCell) ?? cells[0];
  if (!curves || curves === drawnCurves) return;
  [drawnCurves, section.hidden] = [curves, false];
  if (cells.length > 1) {
    const list = choice("practised", "Cell", cells.map(({ name }) => [name, name]), curves.name);
    arrangeIn(section.querySelector(".controls"), [list]);
  }
  byId("progress").textContent = `${progressText(curves)} ${leftOut}`;
  const layout = (yaxis) => ({ xaxis: plainAxis("practice games"), yaxis, height: LEARNING_HEIGHT });
  const payoffs = valueAxis(curves.payoff, curves.isChance);
  const shortfall = plainAxis(`shortfall${curves.isChance ? ", in percentage points" : ""}`);
  await plot(byId("practice"), practiceTraces(curves), { ...layout(payoffs), legendTitle: "player" });
  await plot(byId("shortfall"), [shortfallTrace(curves)], layout({ ...shortfall, autorange: "reversed" }));
}
