// What every chart shares.

const CONFIG = { displayModeBar: false, responsive: true };
const LONGEST_TITLE = 60, PIXELS_A_LETTER = 8, BEYOND_A_CHANCE = 0.015;

// Plotly reads tags and entities in any text.
export const asText = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
export const cut = (text, most) => text.length > most ? `${text.slice(0, most - 1)}…` : text;
export const finite = (number) => Number.isFinite(number) ? number : null;

export function plainAxis(title) {
  const most = Math.min(LONGEST_TITLE, Math.floor(Math.min(innerWidth, 360) / PIXELS_A_LETTER));
  return { title: { text: asText(cut(title, most)) }, automargin: true, fixedrange: true, zeroline: false };
}

export function valueAxis(title, isChance) {
  if (!isChance) return plainAxis(title);
  const autorangeoptions = { clipmin: -BEYOND_A_CHANCE, clipmax: 1 + BEYOND_A_CHANCE };
  return { ...plainAxis(title), tickformat: "~%", autorangeoptions };
}

export async function plot(place, traces, { legendTitle = "", ...layout }) {
  place.style.height = `${layout.height}px`;
  await globalThis.Plotly.react(place, traces, {
    ...layout,
    margin: { l: 10, r: 10, t: 10, b: 10 },
    font: { family: "system-ui, sans-serif", size: 13, color: "#1f2328" },
    legend: {
      title: { text: `<b>${asText(cut(legendTitle, LONGEST_TITLE))}</b>`, side: "top" },
      ...{ orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
      ...{ itemclick: false, itemdoubleclick: false },
    },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", align: "left", font: { color: "#1f2328" } },
    dragmode: false,
  }, CONFIG);
}
