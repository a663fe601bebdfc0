// The ranking of tables/search.py, step for step. A test holds the two equal.
import { vectorOf, withMeaning } from "./meaning.js";
import { nearest } from "./terms.js";

const QUOTED = /["“]([^"“”]+)["”]/g;
const CHUNK = /[^\s`"(),;?!？]+/g;
const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);
const byScore = (a, b) => Math.fround(b[1]) - Math.fround(a[1]);

export async function parse(index, typed) {
  const { terms, manifest: { rules: { frame, tuning } } } = index;
  const text = typed.replace(new RegExp(frame, "i"), "") || typed;
  const words = terms.split(text).filter((word) => terms.literal(word).length);
  const query = { terms: [], stems: [], forms: new Map(), exact: [...text.matchAll(QUOTED)].map((found) => found[1]), corrected: new Map(), unknown: new Set() };
  const isSpecial = (word) => terms.isCompound(word) || terms.isRun(word);
  if (text.trim().split(/\s+/).length <= tuning.short) {
    query.exact.push(...(text.replace(QUOTED, " ").match(CHUNK) ?? []).filter((chunk) => terms.split(chunk).some((word, n) => n || isSpecial(word))));
  }
  const isShort = words.length <= tuning.short;
  let knownWords = 0;
  await Promise.all(words.flatMap(terms.ofQuery).map((term) => index.wordsLike(term)));
  for (const word of words) {
    const stemsBefore = query.stems.length;
    for (const [n, term] of terms.ofQuery(word).entries()) {
      const { known, stems, forms } = await index.wordsLike(term);
      let found = [term, ...terms.bases(term)].find((base) => stems.has(base) || forms.has(base));
      const mayBeSlip = !found && isShort && !isSpecial(word) && !(await vectorOf(index, term));
      if (mayBeSlip && (found = nearest(terms, term, known, text.endsWith(word)))) query.corrected.set(term, found);
      if (!found) {
        query.terms.push({ term });
        if (!n && !terms.isRun(word)) query.unknown.add(word);
        continue;
      }
      const stem = stems.get(found) ?? found;
      query.terms.push({ term: query.corrected.get(term) ?? term, stem });
      query.stems.push(stem);
      for (const form of forms.get(stem)) query.forms.set(form, stem);
    }
    knownWords += query.stems.length > stemsBefore;
  }
  const isIdentifier = query.exact.length > 0 && /^[!-~]+$/.test(text.trim());
  query.isLiteral = isIdentifier || !text.replace(QUOTED, "").trim();
  query.isMostlyKnown = 2 * knownWords > words.length;
  query.wantsEveryWord = isShort && knownWords === words.length;
  return Object.assign(query, await score(index, query));
}

// The team's own pages stay out of the statistics, so that they never change the order of records.
async function score(index, query) {
  const { saturation, length } = index.manifest.rules.tuning;
  const records = index.lengths.slice(index.pages);
  const average = sum(records) / records.length || 1;
  const occurrences = await Promise.all([...query.forms].map(async ([term, stem]) => [stem, await index.of(term)]));
  const [weights, scores, stemsHeld, literal] = [new Map(), new Map(), new Map(), new Map()];
  const add = (map, at, amount) => map.set(at, (map.get(at) ?? 0) + amount);
  for (const stem of new Set(query.stems)) {
    const counts = new Map();
    for (const [other, places] of occurrences) if (other === stem) for (const [at] of places) add(counts, at, 1);
    const holders = [...counts.keys()].filter((at) => at >= index.pages).length;
    const weight = query.stems.filter((other) => other === stem).length * Math.log(1 + (records.length - holders + 0.5) / (holders + 0.5));
    weights.set(stem, weight);
    for (const at of counts.keys()) add(stemsHeld, at, 1);
    for (const [at, count] of counts) add(scores, at, (weight * count) / (count + saturation * (1 - length + (length * index.lengths[at]) / average)));
  }
  for (const phrase of query.exact) {
    for (const at of await holders(index, phrase)) {
      add(scores, at, 2 * sum(weights.values()));
      add(literal, at, 1);
    }
  }
  for (const [at, held] of stemsHeld) if (query.wantsEveryWord && held === weights.size) add(literal, at, 1);
  return { occurrences, weights, scores, literal };
}

async function holders(index, phrase) {
  let starts;
  for (const [offset, word] of index.terms.split(phrase).entries()) {
    for (const term of index.terms.literal(word)) {
      const here = (await index.of(term)).map(([at, place]) => `${at} ${place - offset}`);
      starts = new Set(here.filter((start) => starts?.has(start) ?? true));
    }
  }
  return new Set([...(starts ?? [])].map((start) => parseInt(start)));
}

function closeness({ window, together, adjacent }, { weights, stems }, occurrences) {
  const inWindow = new Map(stems.map((stem) => [stem, 0]));
  let [first, total, best] = [0, 0, 0];
  for (const [place, stem] of occurrences.sort((a, b) => a[0] - b[0])) {
    if (!inWindow.get(stem)) total += weights.get(stem);
    inWindow.set(stem, inWindow.get(stem) + 1);
    for (; occurrences[first][0] <= place - window; first++) {
      const left = occurrences[first][1];
      inWindow.set(left, inWindow.get(left) - 1);
      if (!inWindow.get(left)) total -= weights.get(left);
    }
    best = Math.max(best, total);
  }
  const present = new Set(occurrences.map(String));
  const pairs = new Map(stems.slice(1).map((b, n) => [`${stems[n]} ${b}`, [stems[n], b]]));
  const follows = ([a, b]) => occurrences.some(([place, stem]) => stem === a && [1, 2].some((gap) => present.has(`${place + gap},${b}`)));
  return together * best + adjacent * sum([...pairs.values()].filter(follows).map(([a, b]) => Math.min(weights.get(a), weights.get(b))));
}

// A pointer counts for its topic, unless `keep` leaves the topic out.
export const resultFor = (index, at, keep) => (at in index.topics && keep(index.topics[at]) ? index.topics[at] : at);

// The results in their order, every document that matches, and the bounds of each one's closest stretch.
export async function rank(index, query, keep, mayUseMeaning = true) {
  const byWords = rescored(index, query, keep);
  const { scores, closest } = mayUseMeaning ? await withMeaning(index, query, byWords, keep) : { scores: byWords, closest: new Map() };
  const results = [...new Set([...scores].sort(byScore).map(([at]) => resultFor(index, at, keep)))];
  return { results, matches: [...scores.keys()], closest };
}

function rescored(index, query, keep) {
  const { tuning } = index.manifest.rules;
  const ranked = [...query.scores].filter(([at]) => keep(at)).sort((a, b) => byScore(a, b) || b[0] - a[0]);
  const isRescored = new Set(ranked.filter(([at]) => at >= index.pages).slice(0, tuning.rescored).map(([at]) => at));
  const head = new Map(ranked.filter(([at]) => isRescored.has(at) || at < index.pages).map(([at]) => [at, []]));
  for (const [stem, places] of query.occurrences) for (const [at, place] of places) head.get(at)?.push([place, stem]);
  for (const hit of ranked) if (head.has(hit[0])) hit[1] += closeness(tuning, query, head.get(hit[0]));
  return new Map(ranked);
}
