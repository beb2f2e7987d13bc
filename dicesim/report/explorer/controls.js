// The lists that choose the view. Each outlives a change of view, so that typing in it is never cut short.

import { changeAddress, contestName, freeDims, isCurve } from "./address.js";
import { byId, countText, element, numberText, titleOf, views } from "./data.js";
import { matches, searchBox, typeToChoose } from "./search.js";
import { leftOutText } from "./verdict.js";

const FEW_LABELS = 12, MOST_BOXES = 60;
const made = new Map();

/** Gives the control that was made for this description, or else a new one. */
function reused(description, make) {
  const key = JSON.stringify(description);
  if (!made.has(key)) made.set(key, make());
  return made.get(key);
}

/** Moving an element would take the focus from it, so those that stay are not touched. */
export function arrangeIn(parent, children) {
  const stays = new Set(children);
  [...parent.children].filter((child) => !stays.has(child)).forEach((child) => child.remove());
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}

/** `options` are pairs of a value and its text. */
export function choice(key, title, options, chosen) {
  const control = reused([key, title, options], () => {
    const select = element("select", { id: key, onchange: () => changeAddress(key, select.value) });
    options.forEach(([value, text]) => select.append(new Option(text, value)));
    typeToChoose(select);
    const whole = element("div", {}, element("label", { htmlFor: key }, title), select);
    if (options.length > FEW_LABELS) {
      const texts = options.map(([, text]) => text), placeholder = `Search ${countText(texts.length)}`;
      const properties = { id: `search-${key}`, placeholder, ariaLabel: `Search ${title}` };
      const [box, list] = searchBox(properties, () => texts, (at) => {
        box.value = "";
        if (at >= 0) changeAddress(key, options[at][0]);
      });
      whole.append(box, list);
    }
    return whole;
  });
  control.querySelector("select").value = chosen;
  return control;
}

/** Picks out one label of a dimension that is in view. */
function finder(dim, found) {
  const key = `find.${dim.name}`, title = `Find ${titleOf(dim)}`;
  const control = reused([key, dim.labels], () => {
    const properties = { id: key, placeholder: `Search ${countText(dim.labels.length)}` };
    const [box, list] = searchBox(properties, () => dim.labels, (at) => {
      box.value = dim.labels[at] ?? "";
      changeAddress(key, dim.labels[at] ?? []);
    });
    return element("div", {}, element("label", { htmlFor: key }, title), box, list);
  });
  const box = control.querySelector("input");
  if (box !== document.activeElement) box.value = dim.labels[found] ?? "";
  return control;
}

/** A box to tick for each label. Of a long list, it has those left out, and those that a search finds. */
function optionBoxes({ of, key, out }) {
  const { labels } = of, isLong = labels.length > MOST_BOXES;
  const control = reused([key, labels], () => {
    const boxes = element("div"), whole = element("fieldset", {}, element("legend", {}, titleOf(of)));
    const search = element("input", {
      ...{ type: "search", id: `search-${key}`, hidden: !isLong, oninput: () => whole.draw(whole.out) },
      ...{
        placeholder: `Search ${countText(labels.length)}`,
        ariaLabel: `Search ${titleOf(of)} to leave out`,
      },
    });
    // An empty value says that nothing is left out, even what the sweep's question leaves out.
    const leaveOut = (places) => {
      whole.out = new Set(places);
      changeAddress(key, places.length ? places.map((at) => labels[at]) : "");
    };
    const button = (text, places) =>
      element("button", { type: "button", onclick: () => leaveOut(places) }, text);
    const box = (at) =>
      reused([key, labels[at], at, whole.number], () => {
        const onchange = ({ target }) =>
          leaveOut(target.checked ? [...whole.out].filter((each) => each !== at) : [...whole.out, at]);
        const properties = { title: of.meanings?.[at] ?? "" };
        return element(
          "label",
          properties,
          element("input", { type: "checkbox", onchange }),
          " ",
          labels[at],
        );
      });
    whole.number = made.size;
    whole.draw = (leftOut) => {
      whole.out = leftOut;
      let places = [...labels.keys()];
      if (isLong) places = search.value.trim() ? matches(labels, search.value) : [...leftOut];
      const shown = places.slice(0, MOST_BOXES).map(box);
      shown.forEach((label, n) => label.firstChild.checked = !leftOut.has(places[n]));
      arrangeIn(boxes, shown);
    };
    whole.append(search, boxes, button("Keep all", []));
    if (!isLong) whole.append(button("Leave out all", [...labels.keys()]));
    return whole;
  });
  control.draw(out);
  return control;
}

export function drawControls(state) {
  const { view, along, colour, at, shown } = state, free = freeDims(view), controls = [];
  const add = (key, title, options, chosen) => {
    if (options.length > 1) controls.push(choice(key, title, options, chosen));
  };
  const plain = (values) => values.map((value) => [value, value]);
  const dims = (places) => places.map((dim) => [view.dims[dim].name, titleOf(view.dims[dim])]);
  const ofMeasure = views.filter(({ measure }) => measure === view.measure);
  const shows = ofMeasure.filter(({ by }) => by === view.by).map(({ show, title }) => [show, title]);
  const groups = [...new Set(ofMeasure.map(({ by }) => by))].map((by) => [by, by || "nothing"]);
  add("measure", "Measure", plain([...new Set(views.map(({ measure }) => measure))]), view.measure);
  add("show", "Show", shows, view.show);
  add("by", "Split by", groups, view.by);
  add("along", "Along the chart", dims(free), view.dims[along]?.name);
  const places = [["", "order of value"], ...plain(state.settings.map(({ name }) => name))];
  add("placed", "Cells placed by", places, state.placed?.name ?? "");
  const colours = [["", "nothing"], ...dims(free.filter((dim) => dim !== along))];
  add("colour", "Coloured by", colours, view.dims[colour]?.name ?? "");
  add("form", "Drawn as", plain(state.forms), state.form);
  if (state.contest) {
    const names = state.contests.map((contest) => contestName(view, contest));
    add("among", "Compare", plain(names), contestName(view, state.contest));
    const text = (goal) => goal === "closest" ? `closest to ${numberText(view, view.question.target)}` : goal;
    add("goal", "Best is", view.goals.map((goal) => [goal, text(goal)]), state.goal);
  }
  for (const dim of free.filter((each) => !shown.includes(each))) {
    const { name, labels } = view.dims[dim];
    add(`at.${name}`, titleOf(view.dims[dim]), plain(labels), labels[at[dim]]);
  }
  for (const dim of shown) {
    const least = isCurve(view.dims[dim]) ? MOST_BOXES : FEW_LABELS;
    if (view.dims[dim].labels.length > least) controls.push(finder(view.dims[dim], state.found[dim]));
  }
  arrangeIn(byId("controls"), controls);
  byId("leaving").hidden = !state.filters.length;
  byId("leaving").firstChild.textContent = leftOutText(state)
    ? "Change what is left out"
    : "Leave options out";
  arrangeIn(byId("options"), state.filters.map(optionBoxes));
}
