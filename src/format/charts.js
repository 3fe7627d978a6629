/* Draws the charts of an HTML report from the JSON in its "data" element: an icicle chart of the regions, one of
 * top-down's shares, a bar for each worker, and histograms of samples. Users' names reach the page only as text.
 * call_charts.js comes before this in the page's one script, and makes all of it strict. */

const data = JSON.parse(document.getElementById("data").textContent);
const charts = document.getElementById("charts");

const WALL_TIME = "wall-time"; // the menu's name for a result's duration
const TIME_UNITS = ["ns", "us", "ms", "s"];
const ICICLE_ROW_PIXELS = 28;
const NARROWEST_BOX_PERCENT = 0.05;
const HISTOGRAM_BINS = 60;
const OUTLIERS_AT_EACH_END = 0.01;

function add(parent, tag, className, text) {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  if (text !== undefined) element.textContent = text;
  return element;
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

function quantityText(value, { dimension, unit }) {
  if (dimension === "count") return value.toLocaleString("en-US");
  if (dimension === "percent") return `${value.toFixed(1)}%`;
  if (dimension !== "time") return `${value.toLocaleString("en-US")} ${unit}`;

  const step = clamp(Math.floor(Math.log10(value) / 3), 0, TIME_UNITS.length - 1);
  return (value / 1000 ** step).toPrecision(4) + " " + TIME_UNITS[step];
}

function figureOf(result, name) {
  if (name === WALL_TIME)
    return { value: result.duration_ns, dimension: "time", spread: result.spread, samples: result.samples };
  return result.events.find(event => event.name === name) || { value: null };
}

function figureText(figure) {
  if (figure.value === null) return "no value";

  const text = quantityText(figure.value, figure);
  if (figure.status && figure.status !== "counted") return `${text} (${figure.status})`;
  return text;
}

// A [label, figure] for each worker. If the workers were not kept, there are three: least, mean and most.
function workerBars(result, event) {
  if (result.workers && result.workers.length)
    return result.workers.map(worker => [worker.worker, figureOf(worker, event)]);

  const { spread, dimension, unit } = figureOf(result, event);
  if (!spread) return [];
  return [
    [`least: ${spread.min_worker}`, { value: spread.min, dimension, unit }],
    [`mean of ${spread.workers}`, { value: spread.sum / spread.workers, dimension, unit }],
    [`most: ${spread.max_worker}`, { value: spread.max, dimension, unit }],
  ];
}

function drawSpread(box, result, event) {
  const bars = workerBars(result, event);
  box.replaceChildren();
  if (!bars.length) return;

  add(box, "h2", "", `Spread over workers: ${result.path.join(" / ")}`);
  const most = bars.reduce((largest, [, figure]) => Math.max(largest, figure.value), 0) || 1;
  const rows = add(box, "div", "rows");
  for (const [label, figure] of bars) {
    add(rows, "span", "", label);
    add(add(rows, "div"), "div", "bar").style.width = `${100 * figure.value / most}%`;
    add(rows, "span", "number", figureText(figure));
  }
}

function buildTree(regions) {
  const root = { children: new Map() };
  for (const region of regions) {
    let node = root;
    for (const name of region.path) {
      if (!node.children.has(name)) node.children.set(name, { name, children: new Map() });
      node = node.children.get(name);
    }
    node.result = region;
  }
  return root;
}

// A node's weight sets the width of its box, so it is never less than the sum of its children's.
function weigh(node, event) {
  let nested = 0;
  for (const child of node.children.values()) nested += weigh(child, event);

  const own = node.result ? figureOf(node.result, event).value : 0;
  node.weight = Math.max(nested, own);
  return node.weight;
}

// A hash of the name, so that a region keeps its colour from one event or report to the next.
function colourOf(name) {
  const hue = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 360, 7);
  return `hsl(${hue} 65% 80%)`;
}

// A flame graph that hangs downwards. A click on a box calls `choose` with its region.
function drawIcicle(box, root, event, chosen, choose) {
  const total = weigh(root, event);
  let rows = 1;

  function drawNode(node, left, width, depth) {
    let label = node.name;
    if (node.result) label += `: ${figureText(figureOf(node.result, event))}`;

    const button = add(box, "button", node.result === chosen ? "chosen" : "", label);
    const top = depth * ICICLE_ROW_PIXELS;
    button.title = `${label}, ${width.toFixed(1)}%`;
    button.style.cssText = `left:${left}%;width:${width}%;top:${top}px;background:${colourOf(node.name)}`;
    button.onclick = () => {
      if (node.result) choose(node.result);
    };
    rows = Math.max(rows, depth + 1);
  }

  function drawChildren(node, left, depth) {
    for (const child of node.children.values()) {
      const width = 100 * child.weight / total;
      if (width >= NARROWEST_BOX_PERCENT) {
        drawNode(child, left, width, depth);
        drawChildren(child, left, depth + 1);
      }
      left += width;
    }
  }

  box.replaceChildren();
  if (!total) add(box, "p", "faint", "No region has any of this event.");
  drawChildren(root, 0, 0);
  box.style.height = `${rows * ICICLE_ROW_PIXELS}px`;
}

function sharesOf(result) {
  return result.metrics.filter(metric => metric.share && metric.value !== null);
}

// A share in the shape of a region, with its value as the event "share". Its name loses its core type.
function shareAsRegion(share) {
  const skipped = share.core_type ? share.core_type.length + 1 : 0;
  const path = [share.parent, share.name].filter(Boolean).map(name => name.slice(skipped));
  return { path, events: [{ ...share, name: "share", dimension: "percent" }] };
}

// An icicle chart for each core type. It is 100% wide even if some of its shares have no value.
function drawTopDown(box, result) {
  const shares = sharesOf(result);
  for (const coreType of new Set(shares.map(share => share.core_type))) {
    add(box, "h2", "", `Top-down: ${result.path.join(" / ")}${coreType ? ` on ${coreType}` : ""}`);
    const root = buildTree(shares.filter(share => share.core_type === coreType).map(shareAsRegion));
    root.result = { events: [{ name: "share", value: 100 }] };
    drawIcicle(add(box, "div", "icicle"), root, "share", null, () => {});
  }
}

// Samples beyond `low` and `high` go into the first and last bins.
function drawHistogram(histogram, samples, low, high) {
  const counts = new Array(HISTOGRAM_BINS).fill(0);
  for (const sample of samples) {
    const bin = Math.floor(HISTOGRAM_BINS * (sample - low) / (high - low || 1));
    counts[clamp(bin, 0, HISTOGRAM_BINS - 1)]++;
  }

  const tallest = Math.max(...counts);
  const width = 90 / HISTOGRAM_BINS; // in percent, which leaves a tenth of each bin as a gap
  counts.forEach((count, bin) => {
    const left = 100 * bin / HISTOGRAM_BINS;
    add(histogram, "div").style.cssText = `left:${left}%;width:${width}%;height:${100 * count / tallest}%`;
  });
}

// Draws a histogram for each [label, samples] in `series`. They share one axis, which leaves out the extreme
// samples so that an outlier cannot flatten the rest.
function drawDistributions(box, title, figure, series) {
  const all = series.flatMap(([, samples]) => samples).sort((a, b) => a - b);
  const outliers = Math.floor(all.length * OUTLIERS_AT_EACH_END);
  const low = all[outliers];
  const high = all[all.length - 1 - outliers];

  add(box, "h2", "", title);
  const rows = add(box, "div", "rows");
  series.forEach(([label, samples], index) => {
    const isNewest = index === series.length - 1;
    add(rows, "span", "", label);
    drawHistogram(add(rows, "div", isNewest ? "histogram" : "histogram old"), samples, low, high);
    add(rows, "span", "number faint", `${samples.length} samples`);
  });

  add(rows, "span");
  const axis = add(rows, "div", "axis");
  for (const value of [low, (low + high) / 2, high]) add(axis, "span", "", quantityText(value, figure));
}

// The menu offers whatever has a value in at least one result.
function addEventMenu(results) {
  const events = new Set();
  if (results.some(result => result.duration_ns !== null)) events.add(WALL_TIME);
  for (const result of results)
    for (const event of result.events)
      if (event.value !== null) events.add(event.name);

  const menu = add(add(charts, "label", "", "Show"), "select");
  for (const event of events) add(menu, "option", "", event).value = event;
  return menu;
}

function drawResults(results) {
  const regions = results.filter(result => result.kind === "region");
  const sampled = results.filter(result => result.samples || result.events.some(event => event.samples));
  let chosen = results.find(result => result.spread || result.events.some(event => event.spread)) || regions[0];
  for (const result of results)
    if (result.kind !== "region") drawTopDown(charts, result);
  if (!chosen && !sampled.length && !data.interval_ends_ns) return;

  const menu = addEventMenu(results);
  const icicle = add(charts, "div", "icicle");
  const callTimes = add(charts, "div");
  const overTime = add(charts, "div");
  const topDown = add(charts, "div");
  const spread = add(charts, "div");
  const distributions = add(charts, "div");
  const root = buildTree(regions);

  function choose(result) {
    chosen = result;
    draw();
  }

  function draw() {
    const event = menu.value;
    if (regions.length) drawIcicle(icicle, root, event, chosen, choose);
    drawCallTimes(callTimes, regions, chosen);
    drawResultsOverTime(overTime, results, chosen, event);
    if (chosen) drawSpread(spread, chosen, event);

    topDown.replaceChildren();
    if (chosen && chosen.kind === "region") drawTopDown(topDown, chosen);

    distributions.replaceChildren();
    for (const result of sampled) {
      const figure = figureOf(result, event);
      if (figure.samples) drawDistributions(distributions, result.name, figure, [[event, figure.samples]]);
    }
  }

  menu.onchange = draw;
  draw();
}

function drawComparisons() {
  // Move the charts to the end of the page, so that the verdict is read first.
  document.body.appendChild(charts);

  for (const row of data.comparisons) {
    const change = row.changes.find(each => each.old_samples && each.new_samples);
    if (!change) continue;

    const series = [[`old: ${data.old}`, change.old_samples], [`new: ${data.new}`, change.new_samples]];
    drawDistributions(charts, `${row.path.join(" / ")}: ${change.name}`, change, series);
  }
}

if (data.comparisons) drawComparisons();
else drawResults(data.results);
