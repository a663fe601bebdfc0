// Search by meaning, mixed as in tables/by_meaning.py, from the files that publish/build/meaning_index.py writes.
const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const largest = (numbers) => [...numbers].reduce((a, b) => Math.max(a, b), 1e-9);
const bestFirst = (scores) => [...scores].sort((a, b) => b[1] - a[1]).map(([at]) => at);

// The vector of a word, or of what it is a form of. A row of letters that is no word has none.
export async function vectorOf(index, term) {
  const { meaning } = index.manifest;
  for (const word of meaning ? new Set([term, ...index.terms.bases(term)]) : []) {
    const shard = await index.shardWith(word, meaning.words);
    if (Object.hasOwn(shard, word)) return [...shard[word]].map((digit) => parseInt(digit, 16) - 8);
  }
}

// The sum of the query's words, in which a rare word counts for more. Its length is one.
async function queryVector(index, query) {
  const weightOfUnknown = Math.log(1 + index.lengths.length);
  const vectors = await Promise.all(query.terms.map(({ term }) => vectorOf(index, term)));
  const total = new Array(index.manifest.meaning.rules.size).fill(0);
  for (const [n, vector] of vectors.entries()) {
    const weight = Math.sqrt(query.weights.get(query.terms[n].stem) ?? weightOfUnknown);
    vector?.forEach((value, at) => (total[at] += weight * value));
  }
  const length = Math.hypot(...total);
  return length ? total.map((value) => value / length) : undefined;
}

// The cosine of a vector with each of those whose signs are packed in these bytes.
function cosines(vector, bytes) {
  const width = Math.ceil(vector.length / 8);
  return Array.from({ length: bytes.length / width }, (_, row) => {
    let total = 0;
    for (let at = 0; at < vector.length; at++) {
      const isPositive = bytes[row * width + (at >> 3)] & (128 >> (at & 7));
      total += isPositive ? vector[at] : -vector[at];
    }
    return total / Math.sqrt(vector.length);
  });
}

async function closestStretch(index, vector, at) {
  const { stretches, rules } = index.manifest.meaning;
  const file = await index.file(stretches[Math.floor(at / rules.recordsAFile)]);
  const [starts, signs] = file[at % rules.recordsAFile];
  const own = cosines(vector, bytesOf(signs));
  const cosine = own.reduce((a, b) => Math.max(a, b));
  const closest = own.indexOf(cosine);
  return { cosine, bounds: starts.slice(closest, closest + 2) };
}

function mixed(rules, byWords, closeness) {
  const [mostWorded, mostClose] = [largest(byWords.values()), largest(closeness.values())];
  const score = (at, close) => (rules.meaning * Math.max(close, 0)) / mostClose + (1 - rules.meaning) * ((byWords.get(at) ?? 0) / mostWorded) ** 2;
  return new Map([...closeness].map(([at, close]) => [at, score(at, close)]));
}

// Adds what is close in meaning to the scores by words. Returns the new scores, and the bounds of each record's closest stretch.
export async function withMeaning(index, query, byWords, keep) {
  const { meaning } = index.manifest;
  const vector = meaning && !query.isLiteral && (await queryVector(index, query));
  if (!vector) return { scores: byWords, closest: new Map() };
  const { rules } = meaning;
  const wholes = cosines(vector, await index.file(meaning.wholes, bytesOf));
  const closeness = new Map([...wholes.entries()].filter(([at]) => keep(at)));
  const examined = bestFirst(mixed(rules, byWords, closeness)).slice(0, rules.examined);
  const stretches = new Map(await Promise.all(examined.map(async (at) => [at, await closestStretch(index, vector, at)])));
  for (const [at, { cosine }] of stretches) closeness.set(at, (1 - rules.whole) * cosine + rules.whole * wholes[at]);

  const mostClose = largest(closeness.values());
  const isNear = (at) => stretches.has(at) && closeness.get(at) >= rules.near * mostClose;
  const isSure = (at) => query.isMostlyKnown || stretches.get(at).cosine >= rules.sure;
  const added = bestFirst(closeness).slice(0, rules.added).filter(isNear).filter(isSure);
  const all = mixed(rules, byWords, closeness);
  const found = [...new Set([...byWords.keys(), ...added])];
  return {
    scores: new Map(found.map((at) => [at, (query.literal.get(at) ?? 0) + all.get(at)])),
    closest: new Map([...stretches].filter(([at]) => !query.literal.has(at)).map(([at, { bounds }]) => [at, bounds])),
  };
}
