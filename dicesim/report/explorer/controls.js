// The lists that choose the view.

import { changeAddress, freeDims } from "./address.js";
import { element, titleOf, views } from "./data.js";

const FEW_LABELS = 12, MOST_LISTED = 200;
const searches = new Map();

/** `options` are pairs of a value and its text. */
function control(state, key, title, options, chosen) {
  const select = element("select", { id: key, onchange: () => changeAddress(state, key, select.value) });
  const parts = [element("label", { htmlFor: key }, title), select];
  const matches = () => {
    const words = (searches.get(key) ?? "").toLowerCase().split(/\s+/);
    return options.filter(([, text]) => words.every((word) => text.toLowerCase().includes(word)));
  };
  const list = () => {
    const found = matches(), kept = new Set(found.slice(0, MOST_LISTED).map(([value]) => value)).add(chosen);
    select.replaceChildren(
      ...options.filter(([value]) => kept.has(value)).map(([value, text]) => new Option(text, value)),
    );
    if (found.length > MOST_LISTED || !found.length) {
      select.append(
        element("option", { disabled: true }, found.length ? "Search for the rest" : "Nothing matches"),
      );
    }
    select.value = chosen;
  };
  if (options.length > FEW_LABELS) {
    const search = element("input", {
      type: "search",
      id: `search-${key}`,
      value: searches.get(key) ?? "",
      placeholder: `Search ${options.length.toLocaleString("en")}`,
      ariaLabel: `Search ${title}`,
      oninput: () => {
        searches.set(key, search.value);
        list();
      },
      onkeydown: (event) => {
        if (event.key !== "Enter") return;
        const found = matches().find(([, text]) => text === search.value) ?? matches()[0];
        if (found) changeAddress(state, key, found[0]);
      },
    });
    parts.push(search);
  }
  list();
  return element("div", {}, ...parts);
}

export function drawControls(state) {
  const { view, along, colour, at } = state, free = freeDims(view), controls = [];
  const add = (key, title, options, chosen) => {
    if (options.length > 1) controls.push(control(state, key, title, options, chosen));
  };
  const plain = (values) => values.map((value) => [value, value]);
  const dims = (places) => places.map((dim) => [view.dims[dim].name, titleOf(view.dims[dim])]);
  const shows = views.filter(({ measure }) => measure === view.measure).map((
    { show, title },
  ) => [show, title]);
  add("measure", "Measure", plain([...new Set(views.map(({ measure }) => measure))]), view.measure);
  add("show", "Show", shows, view.show);
  add("along", "Along the chart", dims(free), view.dims[along]?.name);
  const places = [["", "order of value"], ...plain(state.settings.map(({ name }) => name))];
  add("by", "Cells placed by", places, state.by?.name ?? "");
  add(
    "colour",
    "Coloured by",
    [["", "nothing"], ...dims(free.filter((dim) => dim !== along))],
    view.dims[colour]?.name ?? "",
  );
  add("form", "Drawn as", plain(state.forms), state.form);
  if (view.contests.length) add("goal", "Best is", plain(["highest", "lowest"]), state.goal);
  for (const dim of free.filter((each) => each !== along && each !== colour)) {
    const { name, labels } = view.dims[dim];
    add(`at.${name}`, titleOf(view.dims[dim]), plain(labels), labels[at[dim]]);
  }
  document.getElementById("controls").replaceChildren(...controls);
}
