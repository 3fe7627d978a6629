// Runs an HTML report's script on just enough of a DOM, and prints the style of each histogram bar, by heading.
"use strict";
const { readFileSync } = require("node:fs");
const { runInNewContext } = require("node:vm");

class Element {
  children = [];
  style = {};
  constructor(tag) { this.tag = tag; }
  appendChild(child) { this.children.push(child); return child; }
  replaceChildren() { this.children = []; }
  get value() { return this.ownValue ?? this.children[0].value; } // a menu's is that of its first option
  set value(value) { this.ownValue = value; }
}

const scripts = readFileSync(process.argv[2], "utf8").matchAll(/<script[^>]*>(.*?)<\/script>/gs);
const [data, script] = scripts.map(match => match[1]);
const elements = { data: { textContent: data }, charts: new Element("div") };
runInNewContext(script, { document: { getElementById: id => elements[id], createElement: tag => new Element(tag) } });

const bars = {};
let heading = "";
(function visit(element) {
  if (element.tag === "h2") heading = element.textContent;
  if (element.className === "histogram") (bars[heading] ??= []).push(...element.children.map(bar => bar.style.cssText));
  element.children.forEach(visit);
})(elements.charts);
console.log(JSON.stringify(bars));
