// Finds the stored choices that match a cell, a chooser and a position. build.py packs them.

const ROWS_AT_A_TIME = 50, MOST_IN_A_LIST = 1000, MOST_VALUE_COLUMNS = 6, TIE = 1e-9;
const MOST_OPTIONS_NAMED = 5, ANY = "", UNKNOWN = "?";

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

/** Text is only ever added as text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const paragraph = (text) => element("p", {}, text);

// Unpacking

function unpack(name) {
  const text = atob(byId(`packed-${name}`).textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function readBlock(number) {
  const bytes = new Uint8Array(await unpack(number).arrayBuffer());
  let offset = 8 + Number(new DataView(bytes.buffer).getBigUint64(0, true));
  const block = JSON.parse(new TextDecoder().decode(bytes.subarray(8, offset)));
  const next = (Kind, length) => {
    const size = Kind.BYTES_PER_ELEMENT, joined = new Uint8Array(size * length);
    for (let byte = 0; byte < size; byte++) {
      for (let at = 0; at < length; at++) joined[at * size + byte] = bytes[offset++];
    }
    return new Kind(joined.buffer);
  };
  for (const turn of block.turns) {
    for (const variable of turn.variables) variable.positions = next(Uint32Array, turn.size);
    turn.offers = next(Uint32Array, turn.size);
    turn.picks = next(Uint32Array, turn.size);
    turn.values = next(Float64Array, turn.size * turn.width);
    if (turn.hasChances) turn.chances = next(Float64Array, turn.size * turn.width);
  }
  return block;
}

function optionsAt(turn, row) {
  return turn.options[turn.offers[row]].map((name, at) => ({
    name,
    value: turn.values[row * turn.width + at],
    chance: turn.hasChances ? turn.chances[row * turn.width + at] : Number(at === turn.picks[row]),
  }));
}

// Wording

const percent = (chance) => `${Number((100 * chance).toPrecision(chance > 0.999 ? 12 : 4))}%`;
const areTied = (one, other) => Math.abs(one - other) <= TIE * Math.max(Math.abs(one), Math.abs(other));

/** Values get six digits, or as many more as it takes to tell apart those that are no tie. */
function valueTexts(options) {
  const values = options.map(({ value }) => value);
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  const isBlurred = (digits) =>
    sorted.some((value, at) =>
      at && !areTied(value, sorted[at - 1]) &&
      value.toPrecision(digits) === sorted[at - 1].toPrecision(digits)
    );
  let digits = 6;
  while (isBlurred(digits)) digits++;
  return values.map((value) => {
    if (Number.isNaN(value)) return UNKNOWN;
    return Math.abs(value) >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits);
  });
}

function gapText(value, best) {
  if (Number.isNaN(value - best)) return UNKNOWN;
  return areTied(value, best) ? "0" : (value > best ? "+" : "") + (value - best).toPrecision(3);
}

function choiceText(turn, row) {
  if (!turn.hasChances) return turn.options[turn.offers[row]][turn.picks[row]];
  const taken = optionsAt(turn, row).filter(({ chance }) => chance > 0);
  if (taken.length === 1) return taken[0].name;
  return `${taken.map(({ name, chance }) => `${name} ${percent(chance)}`).join(", ")}, at random`;
}

function turnText({ chooser, options }) {
  const names = [...new Set(options.flat())], more = names.length > MOST_OPTIONS_NAMED ? ["…"] : [];
  const offered = [...names.slice(0, MOST_OPTIONS_NAMED), ...more].join(" / ");
  return `${chooser[0].toUpperCase()}${chooser.slice(1)} chooses: ${offered}`;
}

function cellText() {
  const settings = index.axes.map(({ name, labels }, axis) => `${name} = ${labels[state.at[axis]]}`);
  return settings.length ? `With ${settings.join(", ")}. ` : "";
}

function whyNoChoices(reason) {
  const where = index.axes.map(({ conditions }, axis) => ` --where ${conditions[state.at[axis]]}`);
  const command = (text) => element("pre", {}, index.command + where.join("") + text);
  switch (reason) {
    case "left out":
      return [
        paragraph("This cell's choices are left out, to keep the page small."),
        paragraph("The results folder has them. This command writes a page that does too:"),
        command(" --page cell.html"),
        paragraph("Without --page it prints them, and --where NAME=VALUE picks a position."),
      ];
    case "damaged":
      return [
        paragraph("This cell's choices are missing or damaged."),
        paragraph("This command says how to find them again:"),
        command(""),
      ];
    case "unfinished":
      return [paragraph("This cell has not been finished, and has no choices yet.")];
    case "no choices":
      return [paragraph("Nothing is left to best play in this cell."), paragraph("It never calls decide.")];
    default:
      return [paragraph(reason)];
  }
}

// Searching

const turnName = (turn) => `${turn.chooser}, at ${turn.line}`;
const varying = (turn) => turn.variables.filter(({ labels }) => labels.length > 1);

/** For each label, whether it is wanted. In a long list, text that is no whole label finds those with it. */
function wantedLabels({ name, labels }) {
  const text = state.seen.get(name) ?? ANY;
  if (text === ANY) return labels.map(() => true);
  const isPart = labels.length > MOST_IN_A_LIST && Number.isNaN(Number(text)) && !labels.includes(text);
  return labels.map((label) => isPart ? label.includes(text) : label === text);
}

/** Returns the rows that match, and for each variable the labels that would match in place of its own. */
function search(turn) {
  const variables = varying(turn), wanted = variables.map(wantedLabels);
  const rows = [], possible = variables.map(({ labels }) => new Uint8Array(labels.length));
  for (let row = 0; row < turn.size; row++) {
    let misses = 0, missed = 0;
    for (let at = 0; at < variables.length && misses < 2; at++) {
      if (!wanted[at][variables[at].positions[row]]) [misses, missed] = [misses + 1, at];
    }
    if (misses === 1) possible[missed][variables[missed].positions[row]] = 1;
    if (misses) continue;
    rows.push(row);
    for (let at = 0; at < variables.length; at++) possible[at][variables[at].positions[row]] = 1;
  }
  return { rows, possible };
}

// Showing

function showTable(headings, firstNumber, rows) {
  const cells = (tag, texts) =>
    texts.map((text, at) => element(tag, { className: at < firstNumber ? "" : "number" }, text));
  byId("table").replaceChildren(
    element("thead", {}, element("tr", {}, ...cells("th", headings))),
    element("tbody", {}, ...rows.map(([texts, more]) => element("tr", more, ...cells("td", texts)))),
  );
}

function showOptions(turn, row) {
  const options = optionsAt(turn, row), texts = valueTexts(options), best = options[turn.picks[row]].value;
  showTable(
    ["option", ...turn.hasChances ? ["how often"] : [], "value", "difference"],
    1,
    options.map(({ name, value, chance }, at) => [
      [name, ...turn.hasChances ? [percent(chance)] : [], texts[at], gapText(value, best)],
      { className: chance > 0 ? "taken" : "" },
    ]),
  );
}

function showPositions(turn, rows) {
  const variables = varying(turn), names = [...new Set(turn.options.flat())];
  const isWide = names.length <= MOST_VALUE_COLUMNS;
  const lines = rows.slice(0, state.shown).map((row) => {
    const seen = variables.map(({ labels, positions }) => labels[positions[row]]);
    const options = optionsAt(turn, row), texts = valueTexts(options);
    const values = isWide
      ? names.map((name) => texts[options.findIndex((option) => option.name === name)] ?? "–")
      : [texts[turn.picks[row]]];
    const onclick = () => {
      variables.forEach(({ name }, at) => state.seen.set(name, seen[at]));
      showTurn();
    };
    return [[...seen, choiceText(turn, row), ...values], { className: "position", onclick }];
  });
  const headings = isWide ? names.map((name) => `value of ${name}`) : ["its value"];
  showTable([...variables.map(({ name }) => name), "choice", ...headings], variables.length + 1, lines);
}

function headline(turn, rows) {
  if (!rows.length) return "No stored position has all of these values.";
  const first = choiceText(turn, rows[0]);
  if (rows.length === 1) return `Best choice: ${first}`;
  if (rows.every((row) => choiceText(turn, row) === first)) {
    return `Best choice in all ${count(rows.length)} matching positions: ${first}`;
  }
  return `${count(rows.length)} positions match, and the best choice differs among them.`;
}

/** A choice that merely won a tie must not pass for better than the rest. */
function tieLines({ values, picks, width, hasChances }, rows) {
  const hasTie = (row) => {
    const own = values.subarray(row * width, (row + 1) * width);
    return own.some((value, at) => at !== picks[row] && areTied(value, own[picks[row]]));
  };
  const ties = hasChances ? 0 : rows.filter(hasTie).length;
  if (!ties) return [];
  return [`${rows.length > 1 ? `In ${count(ties)} of them, another` : "Another"} option has the same value.`];
}

function showAnswer() {
  const { turn } = state, { rows, possible } = search(turn);
  possible.forEach((isPossible, at) => {
    // Only the class changes. A list that was rebuilt would forget the digits typed so far.
    for (const [place, option] of [...byId(`position-${at}`).options ?? []].entries()) {
      option.classList.toggle("impossible", place > 0 && !isPossible[place - 1]);
    }
  });
  const told = rows.length === 1
    ? turn.variables
    : turn.variables.filter(({ labels }) => labels.length === 1);
  const seen = told.map(({ name, labels, positions }) => `${name} = ${labels[positions[rows[0] ?? 0]]}`);
  const lines = [headline(turn, rows), `${cellText()}The choice belongs to ${turn.chooser}.`];
  if (seen.length) lines.push(`Here ${seen.join(", ")}.`);
  lines.push(...tieLines(turn, rows));
  if (!rows.length) lines.push("Set one of them to “any” to see the positions near it.");
  if (rows.length > 1) lines.push("Set more of the position, or pick a row.");
  byId("answer").replaceChildren(...lines.map(paragraph));
  if (rows.length === 1) showOptions(turn, rows[0]);
  else if (rows.length) showPositions(turn, rows);
  else byId("table").replaceChildren();
  byId("more").hidden = rows.length <= state.shown;
  byId("more").textContent = `Show more than these ${count(state.shown)}`;
  writeAddress();
}

function list(texts, chosen, change) {
  const made = element("select", { onchange: () => change(made.selectedIndex) });
  for (const text of texts) made.append(element("option", {}, text));
  made.selectedIndex = chosen;
  return made;
}

function fill(id, controls) {
  const labelled = controls.map(([name, control], at) => {
    control.id = `${id}-${at}`;
    return element("div", {}, element("label", { htmlFor: control.id }, name), control);
  });
  byId(id).replaceChildren(byId(id).firstElementChild, ...labelled);
  byId(id).hidden = !controls.length;
}

function positionControl({ name, labels }) {
  const text = state.seen.get(name) ?? ANY;
  const change = (to) => {
    state.seen.set(name, to);
    state.shown = ROWS_AT_A_TIME;
    showAnswer();
  };
  if (labels.length > MOST_IN_A_LIST) {
    const box = element("input", {
      value: text,
      placeholder: "any",
      oninput: () => change(box.value.trim()),
    });
    return [name, box];
  }
  // A value from another cell stays in view, so that the answer is never for a position that was not asked.
  const texts = [ANY, ...labels, ...text === ANY || labels.includes(text) ? [] : [text]];
  return [name, list(["any", ...texts.slice(1)], texts.indexOf(text), (at) => change(texts[at]))];
}

function showTurn() {
  state.shown = ROWS_AT_A_TIME;
  fill("position", varying(state.turn).map(positionControl));
  showAnswer();
}

async function showCell() {
  const cellNow = () => state.at.reduce((cell, at, axis) => cell * index.axes[axis].labels.length + at, 0);
  const cell = cellNow(), found = index.cells[cell], main = document.querySelector("main");
  main.setAttribute("aria-busy", "true");
  const { turns, notes } = typeof found === "number" ? await readBlock(found) : { turns: [], notes: [] };
  if (cell !== cellNow()) return; // The reader has moved on meanwhile.
  byId("notes").replaceChildren(...notes.map(paragraph));
  // One line can serve a chooser in several ways, which are then numbered.
  const names = turns.map((turn, at) => {
    const earlier = turns.slice(0, at).filter((other) => turnName(other) === turnName(turn)).length;
    return turnName(turn) + (earlier ? ` (${earlier + 1})` : "");
  });
  const choose = (at) => {
    [state.turn, state.turnName] = [turns[at], names[at]];
    showTurn();
  };
  const chosen = Math.max(0, names.indexOf(state.turnName));
  const buttons = turns.map((turn, at) =>
    element(
      "label",
      {},
      element("input", { type: "radio", name: "turn", checked: at === chosen, onchange: () => choose(at) }),
      element("span", {}, turnText(turn), " ", element("span", { className: "note" }, turn.line)),
    )
  );
  byId("turn").replaceChildren(byId("turn").firstElementChild, ...buttons);
  byId("turn").hidden = !turns.length;
  if (turns.length) choose(chosen);
  else {
    fill("position", []);
    byId("answer").replaceChildren(...whyNoChoices(typeof found === "number" ? "no choices" : found));
    byId("table").replaceChildren();
    byId("more").hidden = true;
    writeAddress();
  }
  main.setAttribute("aria-busy", "false");
}

// The address keeps what was asked, by names and labels, so that it can be bookmarked.

function writeAddress() {
  const asked = new URLSearchParams({ turn: state.turnName });
  index.axes.forEach(({ name, labels }, axis) => asked.set(`cell.${name}`, labels[state.at[axis]]));
  for (const [name, text] of state.seen) if (text !== ANY) asked.set(`seen.${name}`, text);
  history.replaceState(null, "", `#${asked}`);
}

async function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1)), unknown = [];
  let rest = index.first;
  for (const [axis, { name, labels }] of [...index.axes.entries()].reverse()) {
    const label = asked.get(`cell.${name}`);
    if (label !== null && !labels.includes(label)) unknown.push(`${name} = ${label}`);
    state.at[axis] = labels.includes(label) ? labels.indexOf(label) : rest % labels.length;
    rest = Math.floor(rest / labels.length);
  }
  byId("notice").hidden = !unknown.length;
  byId("notice").textContent = `These results have no ${unknown.join(" or ")}, so another cell is shown.`;
  state.turnName = asked.get("turn") ?? "";
  const seen = [...asked].filter(([key]) => key.startsWith("seen."));
  state.seen = new Map(seen.map(([key, text]) => [key.slice("seen.".length), text]));
  const axisControl = ({ name, labels }, axis) => [
    name,
    list(labels, state.at[axis], (at) => {
      state.at[axis] = at;
      byId("notice").hidden = true;
      showCell();
    }),
  ];
  fill("cell", index.axes.map(axisControl));
  await showCell();
}

const index = await unpack("index").json();
const state = { at: [], turn: null, turnName: "", seen: new Map(), shown: ROWS_AT_A_TIME };
byId("more").onclick = () => {
  state.shown *= 2;
  showAnswer();
};
addEventListener("hashchange", followAddress);
await followAddress();
