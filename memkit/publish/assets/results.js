// From a query and filters to rows. Text only ever goes in as text.
import { Postings } from "./postings.js";
import { parse, rank, resultFor } from "./ranking.js";
import { bestPassage, excerpt, stretchAt } from "./snippets.js";

const root = new URL(".", document.querySelector(".mk-box-search").action);
const SHORT_TEXT = 600;
let opened;

export const element = (tag, text, properties) => Object.assign(document.createElement(tag), { textContent: text }, properties);

// The first `count` results. The site may have been published again since the index was opened, so a failure opens it anew.
export async function find(text, filters, count, isLastTry = false) {
  try {
    const index = await (opened ??= Postings.open(root));
    const query = await parse(index, text);
    if (!text) query.scores = new Map(index.lengths.map((_, at) => [at, 0]));
    // Records that are not live come last, so their vectors are fetched only if a filter asks for them.
    const rankings = await Promise.all([true, false].map((live) => rank(index, query, keeper(index, filters, live), live || Boolean(filters.status))));
    const found = rankings.flatMap(({ results, closest }) => results.map((at) => [at, closest.get(at)]));
    const rows = await Promise.all(found.slice(0, count).map(([at, bounds]) => row(index, query, at, bounds)));
    const matches = new Set([...query.scores.keys(), ...rankings.flatMap((ranking) => ranking.matches)]);
    return { rows, total: found.length, summary: summary(query, found.length), hasPages: index.pages > 0, counts: (name) => counts(index, matches, filters, name) };
  } catch (error) {
    opened = undefined;
    if (isLastTry) return { rows: [], total: 0, summary: `The search index could not be loaded (${error.message}). Try again.` };
    return find(text, filters, count, true);
  }
}

function keeper(index, filters, live) {
  const kept = index.facets.map((about) => (about.status === "active") === live && Object.entries(filters).every(([name, value]) => !value || about[name] === value));
  return (at) => kept[index.facetsOf[at]];
}

// How many results each value of a filter would give.
function counts(index, matches, filters, name) {
  const keepers = [false, true].map((live) => keeper(index, { ...filters, [name]: "" }, live));
  const results = new Map();
  for (const at of matches) {
    const about = index.about(at);
    const keep = (other) => keepers[+(about.status === "active")](other) && index.about(other)[name] === about[name];
    if (keep(at)) results.set(about[name], (results.get(about[name]) ?? new Set()).add(resultFor(index, at, keep)));
  }
  return (value) => results.get(value)?.size ?? 0;
}

function summary({ corrected, unknown }, total) {
  if (!total) return "Nothing matches. Try other words, or fewer filters.";
  return [
    `${total.toLocaleString("en")} result${total > 1 ? "s, live records first" : ""}.`,
    ...[...corrected].map(([word, meant]) => `No record has “${word}”, so “${meant}” was used.`),
    ...(unknown.size ? [`No record has ${[...unknown].map((word) => `“${word}”`).join(" or ")}.`] : []),
  ].join(" ");
}

// `bounds` are those of the stretch that matches by meaning, if one does.
async function row(index, query, at, bounds) {
  const { url, title, passages } = await index.text(at);
  const own = bounds ? stretchAt(index.terms, query, passages, bounds) : bestPassage(index.terms, query, passages);
  const pointer = !own.worth && [...query.scores.keys()].find((other) => query.stems.length && index.topics[other] === at);
  const pieces = excerpt(query, Number.isInteger(pointer) ? bestPassage(index.terms, query, (await index.text(pointer)).passages) : own);
  const { category, status, label } = index.about(at);
  const item = element("li", "", { className: `mk-${category}` });
  const place = own.worth && (passages.length > 1 || own.text.length > SHORT_TEXT) ? `#match=${encodeURIComponent(pieces.join("").replace(/\p{Cs}/gu, ""))}` : "";
  item.append(element("a", title, { href: new URL(url + place, root) }));
  if (status !== "active") item.append(element("span", status, { className: "mk-status" }));
  item.appendChild(element("p", "")).append(...pieces.map((piece, n) => (n % 2 ? element("mark", piece) : piece)));
  item.append(element("small", label));
  return item;
}
