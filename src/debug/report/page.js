"use strict";

const { title, lines, steps } = JSON.parse(document.getElementById("data").textContent);
const [SAME, REMOVED, ADDED] = [0, 1, 2];
const ROW_HEIGHT = 19;
const CONTEXT = 3;
const REMARKS_AT_ONCE = 100;
const VALUE = String.raw`%\w+|\bssa_\d+|\br\d+\b`;
const TOKEN = new RegExp(
  String.raw`(${VALUE})|(@\w+|(?<=intrinsic )\w+)|(\/\/|\/\*|^\s*;|\s;)|(\*\/)` +
    String.raw`|\b(if|else|loop|break|continue|return|impl)\b`,
  "g",
);

const state = {
  step: 0,
  // What is highlighted: a value of one function, or text that was searched for.
  value: null,
  function: null,
  query: "",
  showsWhole: false,
  showsIdle: false,
  // The rows of the step, and those in the list: positions, or folds of them.
  rows: [],
  shown: [],
  opened: new Set(),
  current: -1,
};
const markCache = new Map();

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// The model.

const functionNames = lines.map((line) => /^impl (.*) \{$/.exec(line)?.[1]);

steps.forEach((step, index) => {
  step.isIdle = !step.runs && !step.remarks.length && !step.failed;
  step.lastWithText = step.runs ? step : steps[index - 1].lastWithText;
  step.totals = [0, 0, 0];
  for (const [change, , count] of step.runs ?? []) step.totals[change] += count;
  step.isChanged = step.totals[REMOVED] + step.totals[ADDED] > 0;
});

// Calls visit(change, line, mark, function) for each row of a step.
function eachRow(step, visit) {
  const marks = marksFor(step.value);
  let inFunction = null;
  let commentMark = 0;
  for (const [change, first, count] of step.lastWithText.runs) {
    if (!step.runs && change === REMOVED) continue;
    for (let line = first; line < first + count; line++) {
      inFunction = functionNames[line] ?? inFunction;
      let mark = marks[line];
      if (step.value && step.assembly) {
        // Instructions belong to the comment above them, which quotes their NIR.
        if (/^\s*;|:$/.test(lines[line])) commentMark = mark;
        mark ||= commentMark && 1;
      } else if (step.value && state.function && inFunction !== state.function) {
        mark = 0;
      }
      visit(step.runs ? change : SAME, line, mark, inFunction);
    }
  }
}

// For each distinct line: 0, 1 if it has the value or else the query, or 2 if it defines the value.
function marksFor(value) {
  if (!markCache.has(value)) {
    const use = value && new RegExp(String.raw`(?<![\w%])${value}(?!\w)( = )?`);
    const mark = (line) => {
      if (!value) return state.query !== "" && line.toLowerCase().includes(state.query);
      const found = line.includes(value) && use.exec(line);
      return found ? (found[1] ? 2 : 1) : 0;
    };
    markCache.set(value, Uint8Array.from(lines, mark));
  }
  return markCache.get(value);
}

// Gives each step of the current shader the name that the chosen value has in it.
function followValue(value) {
  const renamed = ({ renames, assembly }, name, from, to) => {
    // Assembly quotes the input, where most values have the names that they still have.
    if (assembly) return renames.find((entry) => from === 1 && entry[1] === name)?.[2] ?? name;
    const isIt = (entry) => entry[0] === state.function && entry[from] === name;
    return renames ? renames.find(isIt)?.[to] : name;
  };
  const isSame = (index) => steps[index]?.series === steps[state.step].series;
  for (const step of steps) step.value = undefined;
  steps[state.step].value = value;
  for (let at = state.step + 1; isSame(at); at++) steps[at].value = renamed(steps[at], steps[at - 1].value, 1, 2);
  for (let at = state.step; isSame(at - 1); at--) steps[at - 1].value = renamed(steps[at], steps[at].value, 2, 1);
}

function listRows() {
  const step = steps[state.step];
  const rows = [];
  let number = 0;
  eachRow(step, (change, line, mark, inFunction) => {
    if (change !== REMOVED) number++;
    rows.push({ change, text: lines[line], mark, inFunction, number, emphasis: [] });
  });
  for (const [row, start, end] of step.emphasis) rows[row].emphasis.push([start, end]);

  const isKept = new Uint8Array(rows.length).fill(state.showsWhole || !step.isChanged);
  rows.forEach((row, at) => {
    if (row.change !== SAME || row.mark) isKept.fill(1, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
  });
  const shown = [];
  for (let at = 0; at < rows.length; ) {
    let end = at;
    while (end < rows.length && !isKept[end] && !state.opened.has(end)) end++;
    if (end - at > 1) shown.push({ from: at, to: end });
    else shown.push(at);
    at = Math.max(end, at + 1);
  }
  Object.assign(state, { rows, shown });
}

// Drawing.

// Splits a line into spans wherever its classes change.
function colour(text, emphasis = [], mayMatch = true) {
  const classes = new Array(text.length).fill("");
  const paint = (start, end, name) => {
    for (let at = start; at < end; at++) classes[at] += ` ${name}`;
  };
  const values = new Map();
  let commentStart = null;
  for (const { 0: token, 1: value, 2: call, 3: opens, 4: closes, index } of text.matchAll(TOKEN)) {
    const end = index + token.length;
    if (value) {
      paint(index, end, "value");
      for (let at = index; at < end; at++) values.set(at, value);
      if (mayMatch && value === steps[state.step].value) {
        paint(index, end, text.startsWith(" = ", end) ? "match definition" : "match");
      }
    } else if (opens) {
      commentStart ??= index;
    } else if (closes && commentStart !== null) {
      paint(commentStart, end, "comment");
      commentStart = null;
    } else if (commentStart === null) {
      paint(index, end, call ? "call" : "keyword");
    }
  }
  if (commentStart !== null) paint(commentStart, text.length, "comment");
  for (const [start, end] of emphasis) paint(start, end, "word");
  const lower = text.toLowerCase();
  for (let at = 0; state.query && (at = lower.indexOf(state.query, at)) >= 0; ) {
    paint(at, (at += state.query.length), "match");
  }

  const spans = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (end < text.length && classes[end] === classes[start]) continue;
    const span = element("span", classes[start], text.slice(start, end));
    if (values.has(start)) span.dataset.value = values.get(start);
    spans.push(span);
    start = end;
  }
  return spans;
}

function drawRow(entry) {
  if (typeof entry !== "number") {
    const fold = element("div", "row fold", `⋯ ${entry.to - entry.from} unchanged lines`);
    fold.onclick = () => {
      for (let at = entry.from; at < entry.to; at++) state.opened.add(at);
      listRows();
      drawRows();
    };
    return fold;
  }
  const { change, text, mark, inFunction, number, emphasis } = state.rows[entry];
  const gutter = [`${number}  `, "- ", `${number} +`][change];
  const row = element("div", `row ${["same", "removed", "added"][change]}`);
  row.append(element("span", "line-number", gutter), element("span", "", ...colour(text, emphasis, mark)));
  row.classList.toggle("marked", mark > 0);
  row.classList.toggle("current", entry === state.current);
  if (inFunction) row.dataset.function = inFunction;
  return row;
}

function drawRows() {
  const { scrollTop, clientHeight } = byId("code");
  const count = Math.ceil(clientHeight / ROW_HEIGHT) + 20;
  const first = Math.max(0, Math.min(Math.floor(scrollTop / ROW_HEIGHT) - 10, state.shown.length - count));
  const list = byId("rows");
  list.style.height = `${state.shown.length * ROW_HEIGHT}px`;
  list.style.paddingTop = `${first * ROW_HEIGHT}px`;
  list.replaceChildren(...state.shown.slice(first, first + count).map(drawRow));
}

function drawRemarks(count = REMARKS_AT_ONCE) {
  const { remarks } = steps[state.step];
  const draw = (remark) => element("pre", "", ...remark.trimEnd().split(/(?<=\n)/).flatMap((line) => colour(line)));
  byId("remarks").replaceChildren(...remarks.slice(0, count).map(draw));
  if (remarks.length > count) {
    const more = element("button", "", `Show more of ${remarks.length} remarks`);
    more.onclick = () => drawRemarks(count + REMARKS_AT_ONCE);
    byId("remarks").append(more);
  }
}

function drawHeading() {
  const { name, totals, isChanged, facts, runs } = steps[state.step];
  const parts = [element("b", "", name)];
  if (isChanged) {
    parts.push(element("span", "more-lines", `+${totals[ADDED]}`));
    parts.push(element("span", "fewer-lines", `−${totals[REMOVED]}`));
  }
  parts.push(element("span", "facts", (runs ? facts : ["no change", ...facts]).join(" · ")));
  byId("heading").replaceChildren(...parts);
}

function buildSteps() {
  const most = steps.reduce((most, step) => Math.max(most, step.instructions), 1);
  steps.forEach((step, index) => {
    const growth = step.isChanged && index > 0 ? step.instructions - steps[index - 1].instructions : 0;
    step.badge = element("span", "badge");
    step.button = element(
      "button",
      step.failed ? "failed" : step.isChanged || step.number === step.series || step.number === null ? "" : "idle",
      element("span", "number", step.number ?? ""),
      element("span", "name", step.name),
      step.badge,
      element("span", "growth", growth > 0 ? `+${growth}` : growth < 0 ? `−${-growth}` : ""),
      element("span", "count", step.instructions),
    );
    step.button.classList.toggle("first", index > 0 && step.series !== steps[index - 1].series);
    step.button.title = `${step.name}: ${step.instructions} instructions`;
    step.button.style.setProperty("--size", `${(100 * step.instructions) / most}%`);
    step.button.onclick = () => showStep(index);
    byId("steps").append(step.button);
  });
}

function drawSteps() {
  steps.forEach((step, index) => {
    step.button.hidden = step.isIdle && !state.showsIdle && index !== state.step;
    step.button.setAttribute("aria-current", index === state.step);
  });
  byId("whole").setAttribute("aria-pressed", state.showsWhole);
  byId("idle").setAttribute("aria-pressed", state.showsIdle);
}

// Puts on each step the number of its lines that are highlighted, and sums their story up.
function drawBadges() {
  const subject = state.value ?? (state.query && `“${state.query}”`);
  const present = [];
  for (const step of steps) {
    let [count, isTouched] = [0, false];
    if (subject && step.runs) {
      eachRow(step, (change, _, mark) => {
        if (mark && change !== REMOVED) count++;
        if (mark && change !== SAME) isTouched = true;
      });
    }
    step.badge.textContent = count || isTouched ? count : "";
    step.badge.classList.toggle("changed", isTouched);
    if (step.runs && !step.assembly) present.push([step, count > 0]);
  }
  const label = ([step]) => (step.number === null ? step.name : `${step.name} (${step.number})`);
  const first = present.find(([, has]) => has);
  const gone = present[present.findLastIndex(([, has]) => has) + 1];
  let status = "Click a value to follow it through every step.";
  if (subject && !first) status = `${subject} is in no step of the shader.`;
  if (subject && first) status = `${subject} is first in ${label(first)}` + (gone ? `, and gone after ${label(gone)}.` : ", and stays.");
  byId("status").textContent = status;
}

// Actions.

function scrollToRow(row, offset = byId("code").clientHeight / 3) {
  const position = state.shown.findIndex((entry) => entry === row || entry.to > row);
  byId("rows").style.height = `${state.shown.length * ROW_HEIGHT}px`;
  byId("code").scrollTop = position * ROW_HEIGHT - offset;
  drawRows();
}

function showStep(index) {
  Object.assign(state, { step: index, opened: new Set(), current: -1 });
  listRows();
  drawSteps();
  drawHeading();
  drawRemarks();
  byId("remarks").scrollTop = 0;
  const targets = [(row) => row.mark && row.change, (row) => row.mark, (row) => row.change];
  scrollToRow(targets.map((test) => state.rows.findIndex(test)).find((row) => row >= 0) ?? 0);
  steps[index].button.scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${index}`);
}

// Lists the rows again, and keeps one where it is on the screen.
function relist(row) {
  const top = Math.floor(byId("code").scrollTop / ROW_HEIGHT);
  const anchor = row ?? state.shown.slice(top).find((entry) => typeof entry === "number") ?? 0;
  const offset = state.shown.indexOf(anchor) * ROW_HEIGHT - byId("code").scrollTop;
  listRows();
  scrollToRow(anchor, offset);
}

function highlight({ value = null, inFunction = null, query = "" }, row) {
  Object.assign(state, { value, function: inFunction, query: query.toLowerCase(), current: -1 });
  byId("search").value = query;
  markCache.clear();
  followValue(value);
  drawBadges();
  drawRemarks();
  relist(row);
}

function moveStep(direction) {
  let index = state.step + direction;
  while (steps[index]?.button.hidden) index += direction;
  if (steps[index]) showStep(index);
}

// Goes to the next highlighted row, or without any to the start of the next change.
function moveRow(direction, isTarget) {
  const { rows } = state;
  const startsChange = (row, at) => row.change !== SAME && (at === 0 || rows[at - 1].change === SAME);
  isTarget ??= rows.some((row) => row.mark) ? (row) => row.mark : startsChange;
  const start = state.current < 0 && direction < 0 ? 0 : state.current;
  for (let distance = 1; distance <= rows.length; distance++) {
    const at = (start + direction * distance + rows.length) % rows.length;
    if (isTarget(rows[at], at)) return scrollToRow((state.current = at));
  }
}

function toggle(option) {
  state[option] = !state[option];
  drawSteps();
  relist();
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const KEYS = {
  j: () => moveStep(1),
  k: () => moveStep(-1),
  n: () => moveRow(1),
  p: () => moveRow(-1),
  d: () => moveRow(1, (row) => row.mark === 2),
  f: () => toggle("showsWhole"),
  u: () => toggle("showsIdle"),
  t: toggleTheme,
  "/": () => byId("search").select(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target === byId("search");
  if (event.key === "Escape") {
    byId("code").focus();
    highlight({});
  } else if (isTyping && event.key === "Enter") {
    byId("code").focus();
    moveRow(1);
  } else if (!isTyping && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

document.querySelector("main").addEventListener("click", ({ target, clientY }) => {
  const { value } = target.dataset;
  if (!value) return;
  const row = target.closest(".row");
  const offset = clientY - byId("rows").getBoundingClientRect().top;
  const entry = row ? state.shown[Math.floor(offset / ROW_HEIGHT)] : undefined;
  const choice = value === steps[state.step].value ? {} : { value, inFunction: row?.dataset.function };
  highlight(choice, typeof entry === "number" ? entry : undefined);
});

byId("search").oninput = ({ target }) => highlight({ query: target.value });
byId("whole").onclick = KEYS.f;
byId("idle").onclick = KEYS.u;
byId("theme").onclick = KEYS.t;
byId("code").onscroll = drawRows;
window.onresize = drawRows;

document.title = `${title} · nirt`;
byId("title").textContent = title;
buildSteps();
drawBadges();
const linked = Number.parseInt(location.hash.slice(1));
const openings = [linked, steps.findIndex((step) => step.failed), steps.findIndex((step) => step.isChanged)];
showStep(openings.find((index) => steps[index]) ?? 0);
byId("code").focus();
