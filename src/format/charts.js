"use strict";
// Draws a report's charts. Users' names reach the page only as text.
const data = JSON.parse(document.getElementById("data").textContent);
const charts = document.getElementById("charts");
const WALL_TIME = "wall-time";

function add(parent, tag, className, text) {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  if (text !== undefined) element.textContent = text;
  return element;
}

function quantity(value, { dimension, unit }) {
  if (dimension === "count") return value.toLocaleString("en-US");
  if (dimension !== "time") return `${value.toLocaleString("en-US")} ${unit}`;

  const step = Math.max(0, Math.min(3, Math.floor(Math.log10(value) / 3)));
  return (value / 1000 ** step).toPrecision(4) + " " + ["ns", "us", "ms", "s"][step];
}

function figureOf(result, name) {
  if (name === WALL_TIME)
    return { value: result.duration_ns, dimension: "time", spread: result.spread, samples: result.samples };
  return result.events.find(event => event.name === name) || { value: null };
}

function describe(figure) {
  const status = figure.status && figure.status !== "counted" ? ` (${figure.status})` : "";
  return figure.value === null ? "no value" : quantity(figure.value, figure) + status;
}

function drawSpread(box, result, event) {
  const figure = figureOf(result, event);
  let shares = (result.workers || []).map(worker => [worker.worker, figureOf(worker, event)]);
  if (!shares.length && figure.spread) {
    const { min, max, sum, workers, min_worker, max_worker } = figure.spread;
    shares = [[`least: ${min_worker}`, min], [`mean of ${workers}`, sum / workers], [`most: ${max_worker}`, max]]
      .map(([name, value]) => [name, { value, dimension: figure.dimension, unit: figure.unit }]);
  }
  box.replaceChildren();
  if (!shares.length) return;
  add(box, "h2", "", `Spread over workers: ${result.path.join(" / ")}`);
  const most = shares.reduce((largest, [, share]) => Math.max(largest, share.value), 0) || 1;
  const rows = add(box, "div", "rows");
  for (const [name, share] of shares) {
    add(rows, "span", "", name);
    add(add(rows, "div"), "div", "bar").style.width = `${100 * share.value / most}%`;
    add(rows, "span", "number", describe(share));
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

function weigh(node, event) {
  let nested = 0;
  for (const child of node.children.values()) nested += weigh(child, event);
  node.weight = Math.max(nested, node.result ? figureOf(node.result, event).value : 0);
  return node.weight;
}

function drawIcicle(box, root, event, chosen, choose) {
  const total = weigh(root, event);
  let rows = 1;
  box.replaceChildren();
  if (!total) add(box, "p", "faint", "No region has any of this event.");
  (function place(node, left, depth) {
    for (const child of node.children.values()) {
      const width = 100 * child.weight / total;
      if (width >= 0.05) {
        const label = child.result ? `${child.name}: ${describe(figureOf(child.result, event))}` : child.name;
        const button = add(box, "button", child.result === chosen ? "chosen" : "", label);
        const hue = [...child.name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 360, 7);
        button.title = `${label}, ${width.toFixed(1)}%`;
        button.style.cssText = `left:${left}%;width:${width}%;top:${depth * 28}px;background:hsl(${hue} 65% 80%)`;
        button.onclick = () => child.result && choose(child.result);
        rows = Math.max(rows, depth + 1);
        place(child, left, depth + 1);
      }
      left += width;
    }
  })(root, 0, 0);
  box.style.height = `${rows * 28}px`;
}

// The series share one axis, which leaves out the extreme 2% so that an outlier cannot flatten the rest.
function drawDistributions(box, title, figure, series) {
  const BINS = 60;
  const all = series.flatMap(([, samples]) => samples).sort((a, b) => a - b);
  const cut = Math.floor(all.length * 0.01);
  const [low, high] = [all[cut], all[all.length - 1 - cut]];
  add(box, "h2", "", title);
  const rows = add(box, "div", "rows");
  series.forEach(([label, samples], index) => {
    const counts = new Array(BINS).fill(0);
    for (const sample of samples)
      counts[Math.max(0, Math.min(BINS - 1, Math.floor(BINS * (sample - low) / (high - low || 1))))]++;
    add(rows, "span", "", label);
    const histogram = add(rows, "div", index + 1 < series.length ? "histogram old" : "histogram");
    counts.forEach((count, bin) => {
      add(histogram, "div").style.cssText =
        `left:${100 * bin / BINS}%;width:${90 / BINS}%;height:${100 * count / Math.max(...counts)}%`;
    });
    add(rows, "span", "number faint", `${samples.length} samples`);
  });
  add(rows, "span");
  const axis = add(rows, "div", "axis");
  for (const value of [low, (low + high) / 2, high]) add(axis, "span", "", quantity(value, figure));
}

function drawResults(results) {
  const regions = results.filter(result => result.kind === "region");
  const sampled = results.filter(result => result.samples);
  let chosen = results.find(result => result.spread) || regions[0];
  if (!chosen && !sampled.length) return;
  const events = new Set(results.some(result => result.duration_ns !== null) ? [WALL_TIME] : []);
  for (const result of results)
    for (const event of result.events) if (event.value !== null) events.add(event.name);
  const select = add(add(charts, "label", "", "Show"), "select");
  for (const event of events) add(select, "option", "", event).value = event;
  const [icicle, spread, distributions] = ["icicle", "", ""].map(name => add(charts, "div", name));
  const root = buildTree(regions);
  function draw() {
    if (regions.length) drawIcicle(icicle, root, select.value, chosen, result => { chosen = result; draw(); });
    if (chosen) drawSpread(spread, chosen, select.value);
    distributions.replaceChildren();
    for (const result of sampled) {
      const figure = figureOf(result, select.value);
      if (figure.samples) drawDistributions(distributions, result.name, figure, [[select.value, figure.samples]]);
    }
  }
  select.onchange = draw;
  draw();
}

function drawComparisons() {
  // The verdict belongs above the evidence.
  document.body.appendChild(charts);
  for (const row of data.comparisons) {
    const change = row.changes.find(each => each.old_samples && each.new_samples);
    if (change)
      drawDistributions(charts, `${row.path.join(" / ")}: ${change.name}`, change,
                        [[`old: ${data.old}`, change.old_samples], [`new: ${data.new}`, change.new_samples]]);
  }
}

if (data.comparisons) drawComparisons();
else drawResults(data.results);
