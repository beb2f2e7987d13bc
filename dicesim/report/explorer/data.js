// Unpacks what views.py packed, and finds the numbers of a view.

async function unpack(name) {
  const text = atob(document.getElementById(`packed-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export const settingOf = (setting, cell) => setting.labels[setting.levels[cell]];

export const cells = await (await unpack("cells")).json();
export const views = await (await unpack("views")).json();

// A sample's one dimension numbers its cells. Their labels also give their settings, which say far more.
if (cells.settings.length) {
  const [sample] = cells.axes;
  const named = (number, cell) =>
    `${number} (${cells.settings.map((each) => `${each.name}=${settingOf(each, cell)}`).join(", ")})`;
  Object.assign(sample, { isScale: false, isSample: true, labels: sample.labels.map(named) });
}
for (const view of views) view.dims = [...cells.axes, ...view.own];

const sizeOf = (dims) => dims.reduce((size, dim) => size * dim.labels.length, 1);

export async function load(view) {
  if (view.value) return;
  const buffer = await (await unpack(`view-${views.indexOf(view)}`)).arrayBuffer();
  const size = sizeOf(view.dims), counts = view.isCountedByEntry ? size : sizeOf(cells.axes);
  [view.value, view.low, view.high, view.exact] = [0, 1, 2, 3].map((n) =>
    new Float64Array(buffer, 8 * n * size, size)
  );
  view.trials = new Float64Array(buffer, 32 * size, counts);
  view.flags = view.contests.map((_, n) => new Uint8Array(buffer, 32 * size + 8 * counts + n * size, size));
}

/** A list for each colour, of the points along the chart. `along` and `colour` are -1 for none. */
export function pointsOf({ view, along, colour, at }) {
  const ownSize = sizeOf(view.own);
  const places = (dim) => dim < 0 ? [0] : [...view.dims[dim].labels.keys()];
  return places(colour).map((row) =>
    places(along).map((column) => {
      const place = at.map((fixed, dim) => dim === along ? column : dim === colour ? row : fixed);
      const index = place.reduce((sum, each, dim) => sum * view.dims[dim].labels.length + each, 0);
      const cell = Math.floor(index / ownSize), value = view.value[index], exact = view.exact[index];
      return {
        place,
        index,
        cell,
        value,
        exact,
        low: view.low[index],
        high: view.high[index],
        known: Number.isNaN(exact) ? value : exact,
        trials: view.trials[view.isCountedByEntry ? index : cell],
        mark: cells.marks[cell] ?? "",
      };
    })
  );
}

export const titleOf = (dim) => dim.name === "threshold" ? "N" : dim.name;

/** A bare number or `true` would say nothing in a sentence. */
export function nameOf(dim, at) {
  const label = dim.labels[at];
  if (dim.isSample) return `${dim.name} ${label}`;
  return dim.isScale || /^(true|false|\d+)$/.test(label) ? `${titleOf(dim)} = ${label}` : label;
}

const PLAIN = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 6,
  roundingPriority: "morePrecision",
  maximumFractionDigits: 1,
});

const SMALL_CHANCE = 1e-4, LEAST_WRITTEN_OUT = 1e-12;
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const MILLIONS = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  notation: "compact",
  compactDisplay: "long",
});

function smallChanceText(chance) {
  if (chance < LEAST_WRITTEN_OUT) return `1 in ${(1 / chance).toExponential(2).replace("e+", " × 10^")}`;
  const many = (chance > 1e-6 ? THREE_DIGITS : MILLIONS).format(1 / chance);
  return `${THREE_DIGITS.format(100 * chance)}%, or 1 in ${many}`;
}

export function numberText(view, number) {
  if (Number.isNaN(number)) return "–";
  if (view.isChance && number > 0 && number < SMALL_CHANCE) return smallChanceText(number);
  const shown = view.isChance ? 100 * number : number + 0;
  const isExtreme = shown && Number.isFinite(shown) && (Math.abs(shown) < 1e-4 || Math.abs(shown) >= 1e15);
  return (isExtreme ? shown.toExponential(5) : PLAIN.format(shown)) + (view.isChance ? "%" : "");
}

/** Text is only ever added as text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
