// The controls, and the calls that they lead to. Text reaches the page only as text nodes.

import { element, showSource, showTranslation } from "./alignment.js";

const $ = (id) => document.getElementById(id);
const [from, to, format, source, key] = ["from", "to", "format", "source", "key"].map($);

const ALTERNATIVES = 3;
const LONGEST_WITH_ALTERNATIVES = 300; // They take a slower search.
const WARNINGS = {
  WARNING_CUT: "The end of a sentence is missing.",
  WARNING_UNTRANSLATED: "A sentence was left untranslated.",
  WARNING_REPETITION: "The model repeated itself.",
  WARNING_OMISSION: "Part of a sentence seems to be missing.",
  WARNING_SPAN_MISPLACED: "A placeholder or a link may be in the wrong place.",
  WARNING_NUMBER_CHANGED: "A number is not as in the source.",
  WARNING_LETTER_MISSING: "The model needed a letter that it cannot write.",
  WARNING_TAG_MISPLACED: "A pair of tags is around no words.",
  WARNING_UNSERVED_LANGUAGE: "Where no model here translates the language, the text is unchanged.",
};

let settings;
let languages = new Map(); // By code.
let detected = "";
let latest = new AbortController(); // Aborting it also stops the server's work.

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const isBusy = () => $("translation").ariaBusy === "true";
const explain = (warning) => WARNINGS[warning] ?? warning;

// It waits and tries again while the server is full or starting.
async function call(path, options = {}) {
  for (;;) {
    const reply = await fetch(path, options).catch(() => null);
    const body = await reply?.json().catch(() => null);
    options.signal?.throwIfAborted();
    if (!body) throw new Error("The server cannot be reached.");
    if (reply.ok) return body;
    if (reply.status !== 429) throw new Error(body.error);
    $("error").textContent = body.error;
    await sleep(1000 * (reply.headers.get("Retry-After") ?? 1));
  }
}

function nameOf(code) {
  return languages.get(code)?.name ?? new Intl.DisplayNames("en", { type: "language" }).of(code);
}

function options(codes) {
  // The API lists Simplified Chinese under two codes.
  const listed = codes.filter((code) => code !== "zh-Hans");
  const made = listed.map((code) => new Option(nameOf(code), code));
  return made.sort((a, b) => a.text.localeCompare(b.text));
}

function fillTargets(wanted = to.value) {
  const sources = from.value === "auto" ? [...languages.values()] : [languages.get(from.value)];
  const codes = [...new Set(sources.flatMap((language) => language.targets))];
  to.replaceChildren(...options(codes));
  if (codes.includes(wanted)) to.value = wanted;
}

const sourceLanguage = () => (from.value === "auto" ? detected : from.value);

function showLanguages() {
  const named = from.value === "auto" && detected;
  from.options[0].text = named ? `Detected: ${nameOf(detected)}` : "Detect language";
  $("swap").disabled = !languages.get(to.value)?.targets.includes(sourceLanguage());
  source.lang = sourceLanguage();
  $("translation").lang = to.value;
}

function copies(button, text) {
  button.addEventListener("click", async () => {
    // A page in plain HTTP has no clipboard, unless it is on loopback.
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      getSelection().removeAllRanges();
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    await sleep(1500);
    button.textContent = "Copy";
  });
  return button;
}

function showAlternatives(alternatives) {
  $("others").hidden = alternatives.length === 0;
  $("alternatives").replaceChildren(...alternatives.map(({ text, warnings }) => {
    const words = Object.assign(element("span", text), { lang: to.value, dir: "auto" });
    const [item, line] = [element("li", ""), element("p", "")];
    line.append(words, ...warnings.map((warning) => element("small", explain(warning))));
    item.append(line, copies(element("button", "Copy"), words));
    return item;
  }));
}

function show({ translation = {}, seconds = 0, error = "" }) {
  const { text = "", alignments = [], warnings = [], models = [] } = translation;
  detected = translation.detectedSourceLanguage ?? "";
  showLanguages();
  showTranslation(source.value, text, alignments);
  showAlternatives([]);
  $("translation").ariaBusy = false;
  $("error").textContent = error;
  $("warnings").replaceChildren(...warnings.map((warning) => element("li", explain(warning))));
  const time = `${Math.ceil(seconds * 1000).toLocaleString("en")} ms`;
  $("about").textContent = models.length > 0 ? `${models.join(" → ")} · ${time}` : "";
  $("copy").disabled = !text;
}

async function translate(delay = 0) {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  const text = source.value;
  const characters = [...text].length;
  const unit = characters === 1 ? "character" : "characters";
  $("count").textContent = text ? `${characters.toLocaleString("en")} ${unit}` : "";
  showSource(text);
  if (!settings) return;
  if (!text.trim()) return show({});
  if (settings.keyRequired && !key.value) return show({ error: "Enter an API key above." });

  const request = {
    texts: [text.toWellFormed()],
    sourceLanguage: from.value,
    targetLanguage: to.value,
    format: format.value,
  };
  const ask = (more) => call("v1/translate", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(key.value && { Authorization: `Bearer ${key.value.replace(/[^!-~]/g, "")}` }),
    },
    body: JSON.stringify({ ...request, ...more }),
    signal,
  });

  $("translation").ariaBusy = true;
  try {
    await sleep(delay);
    const { translations: [translation], usage } = await ask({ alignments: true });
    show({ translation, seconds: usage.totalSeconds });
    if (characters > LONGEST_WITH_ALTERNATIVES || translation.models.length === 0) return;
    const { translations: [best] } = await ask({ decoding: { alternatives: ALTERNATIVES } });
    const others = [best, ...best.alternatives].filter((one) => one.text !== translation.text);
    showAlternatives(others.slice(0, ALTERNATIVES));
    $("error").textContent = "";
  } catch (error) {
    if (signal.aborted) return;
    // A translation stays if only its alternatives failed.
    if (isBusy()) show({});
    $("error").textContent = error.message;
  }
}

for (const field of [source, key]) {
  field.addEventListener("input", () => translate(settings?.frontendTimeout));
}
for (const picker of [from, to, format]) {
  picker.addEventListener("change", () => {
    fillTargets();
    translate();
  });
}
$("swap").addEventListener("click", () => {
  const back = sourceLanguage();
  if (!isBusy()) source.value = $("translation").textContent || source.value;
  from.value = to.value;
  fillTargets(back);
  translate();
});
copies($("copy"), $("translation"));

try {
  const [given, list] = await Promise.all([call("frontend/settings"), call("languages")]);
  settings = given;
  languages = new Map(list.map((language) => [language.code, language]));
  key.hidden = !settings.keyRequired;
  from.append(...options(list.filter(({ targets }) => targets.length > 0).map(({ code }) => code)));
  if (list.length > 0) from.value = settings.language.source.code;
  fillTargets(settings.language.target.code);
  translate();
} catch (error) {
  $("error").textContent = error.message;
}
