// Shows a translation, and which source word each of its words attends to most.

const [translation, mirror, panel, diagram, sourceRow, targetRow, curves, spoken] = [
  "translation", "mirror", "alignment", "diagram", "source-words", "target-words", "links", "spoken",
].map((id) => document.getElementById(id));

const MOST_WORDS = 40; // In the diagram at once.

let source = "";
let target = "";
let links = []; // By target word: {from, to}, each a range [begin, end) of its text.
let shown = []; // The links in the diagram.
let chosen = null;
let stale = false; // The field no longer holds `source`.

// The API counts UTF-8 bytes, and JavaScript counts UTF-16 units.
function unitsByByte(text) {
  const units = [];
  let unit = 0;
  for (const character of text) {
    const code = character.codePointAt(0);
    for (const least of [0, 0x80, 0x800, 0x10000]) if (code >= least) units.push(unit);
    unit += character.length;
  }
  units.push(unit);
  return units;
}

export function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function word(text, range, link) {
  const span = element("span", text.slice(...range));
  span.addEventListener("pointerenter", () => choose(link));
  return span;
}

// The links of a sentence of the translation, or of a part of a very long one.
function sentenceOf(link) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
  const { index, segment } = segmenter.segment(target).containing(link.to[0]);
  const sentence = links.filter(({ to }) => to[0] >= index && to[0] < index + segment.length);
  const first = sentence.indexOf(link) - (sentence.indexOf(link) % MOST_WORDS);
  return sentence.slice(first, first + MOST_WORDS);
}

// The source words of the shown links, and the words between them that nothing attends to.
function fillSourceRow() {
  sourceRow.replaceChildren();
  let last = null;
  for (const link of shown.toSorted((a, b) => a.from[0] - b.from[0])) {
    if (link.from[0] !== last?.from[0]) {
      const gap = source.slice(last?.from[1] ?? link.from[0], link.from[0]);
      const between = gap.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
      sourceRow.append(...(between.length > 8 ? ["…"] : between).map((one) => element("span", one)));
      sourceRow.append(word(source, link.from, link));
    }
    link.sourceWord = sourceRow.lastChild;
    last = link;
  }
}

function drawCurves() {
  const sideways = getComputedStyle(sourceRow).flexDirection === "column";
  for (const { sourceWord: a, targetWord: b, curve } of shown) {
    const middleX = (box) => box.offsetLeft + box.offsetWidth / 2;
    const middleY = (box) => box.offsetTop + box.offsetHeight / 2;
    const [x0, y0, x1, y1] = sideways
      ? [a.offsetLeft + a.offsetWidth, middleY(a), b.offsetLeft, middleY(b)]
      : [middleX(a), a.offsetTop + a.offsetHeight, middleX(b), b.offsetTop];
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    const bends = sideways ? [x, y0, x, y1] : [x0, y, x1, y];
    curve.setAttribute("d", `M${x0},${y0}C${bends},${x1},${y1}`);
  }
}

function showSentence(link) {
  shown = link ? sentenceOf(link) : [];
  for (const one of shown) {
    one.targetWord = word(target, one.to, one);
    one.curve = document.createElementNS(curves.namespaceURI, "path");
  }
  fillSourceRow();
  targetRow.replaceChildren(...shown.map((one) => one.targetWord));
  curves.replaceChildren(...shown.map((one) => one.curve));
  drawCurves();
}

function choose(link) {
  if (stale) return;
  for (const marked of document.querySelectorAll(".chosen")) marked.classList.remove("chosen");
  if (!shown.includes(link)) showSentence(link);
  chosen = link;
  for (const part of [link.inText, link.sourceWord, link.targetWord, link.curve]) {
    part.classList.add("chosen");
  }
  const [begin, end] = link.from;
  const marked = element("mark", source.slice(begin, end));
  mirror.replaceChildren(source.slice(0, begin), marked, source.slice(end));
  if (!diagram.matches(":hover")) {
    diagram.scrollLeft = link.targetWord.offsetLeft - diagram.clientWidth / 2;
  }
}

translation.addEventListener("keydown", (event) => {
  const forward = translation.matches(":dir(rtl)") ? -1 : 1;
  const place = links.indexOf(chosen);
  const steps = { ArrowRight: place + forward, ArrowLeft: place - forward };
  const next = { ...steps, Home: 0, End: links.length - 1 }[event.key];
  const modified = event.shiftKey || event.altKey || event.ctrlKey || event.metaKey;
  if (next === undefined || modified || stale || links.length === 0) return;
  event.preventDefault();
  const link = links[Math.min(Math.max(next, 0), links.length - 1)];
  choose(link);
  link.inText.scrollIntoView({ block: "nearest" });
  spoken.textContent = `${target.slice(...link.to)}, from ${source.slice(...link.from)}`;
});

new ResizeObserver(drawCurves).observe(diagram);

// The field now holds `text`.
export function showSource(text) {
  stale = text !== source;
  mirror.textContent = text;
}

// `alignments` are as the API gives them.
export function showTranslation(sourceText, text, alignments) {
  [source, target, chosen] = [sourceText, text, null];
  showSource(source);
  const [from, to] = [unitsByByte(source), unitsByByte(target)];
  const words = document.createDocumentFragment();
  let done = 0;
  links = [];
  for (const { sourceBegin, sourceEnd, targetBegin, targetEnd } of alignments) {
    const link = { from: [from[sourceBegin], from[sourceEnd]], to: [to[targetBegin], to[targetEnd]] };
    if (link.to[0] < done || link.to[0] === link.to[1]) continue;
    link.inText = word(target, link.to, link);
    words.append(target.slice(done, link.to[0]), link.inText);
    done = link.to[1];
    links.push(link);
  }
  if (done < target.length) words.append(target.slice(done));
  translation.replaceChildren(words);
  panel.hidden = links.length === 0;
  showSentence(links[0]);
}
