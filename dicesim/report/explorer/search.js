// Finds labels by what a reader types.

import { countText, element } from "./data.js";

const MOST_OFFERED = 8, PAUSE_MS = 1000;

/** Gives the positions of the texts that match: equal ones, then those that start so, then the rest. */
export function matches(texts, typed) {
  const wanted = typed.trim().toLowerCase(), words = wanted.split(/\s+/);
  const tiers = [[], [], [], [], [], []];
  texts.forEach((text, at) => {
    const lower = text.toLowerCase();
    if (!words.every((word) => lower.includes(word))) return;
    const tests = [
      text === typed,
      lower === wanted,
      lower.startsWith(`${wanted} `),
      lower.startsWith(wanted),
      lower.includes(wanted),
      true,
    ];
    tiers[tests.indexOf(true)].push(at);
  });
  return tiers.flat();
}

/** Browsers differ in what typing in a list does: to some, 11 means the second label that starts with 1. */
export function typeToChoose(select) {
  let typed = "", lastKey = -Infinity;
  select.addEventListener("keypress", (event) => {
    if (event.timeStamp - lastKey > PAUSE_MS) typed = "";
    if (event.key.length > 1 || event.ctrlKey || event.metaKey || (event.key === " " && !typed)) return;
    event.preventDefault();
    [typed, lastKey] = [typed + event.key, event.timeStamp];
    const [best] = matches([...select.options].map((option) => option.text), typed);
    if (best === undefined || best === select.selectedIndex) return;
    select.selectedIndex = best;
    select.dispatchEvent(new Event("change"));
  });
  select.addEventListener("blur", () => typed = "");
}

/** Gives a box and the list of its best matches. `choose` gets a position in `texts()`, or -1 for none. */
export function searchBox(properties, texts, choose) {
  const box = element("input", { type: "search", autocomplete: "off", ...properties });
  const list = element("div", { className: "matches", hidden: true });
  const take = (at) => {
    box.focus();
    list.hidden = true;
    choose(at);
  };
  box.oninput = () => {
    if (!box.value.trim()) return take(-1);
    const found = matches(texts(), box.value), more = found.length - MOST_OFFERED;
    const buttons = found.slice(0, MOST_OFFERED).map((at) =>
      element("button", { type: "button", onclick: () => take(at) }, texts()[at])
    );
    const note = found.length ? `${countText(more)} more` : "Nothing matches";
    list.replaceChildren(
      ...buttons,
      ...more > 0 || !found.length ? [element("p", { className: "note" }, note)] : [],
    );
    list.hidden = false;
  };
  box.onkeydown = (event) => {
    const [best] = event.key === "Enter" && box.value.trim() ? matches(texts(), box.value) : [];
    if (best !== undefined) take(best);
  };
  // The box keeps the focus, or the list would close before a click on it lands.
  list.onmousedown = (event) => event.preventDefault();
  box.onblur = ({ relatedTarget }) => {
    if (relatedTarget !== box && !list.contains(relatedTarget)) list.hidden = true;
  };
  list.addEventListener("focusout", box.onblur);
  return [box, list];
}
