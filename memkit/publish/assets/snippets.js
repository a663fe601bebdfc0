// The passage that matches best, chosen as in tables/snippets.py.
const [WIDTH, LEAD] = [200, 40];

function matches(terms, query, text) {
  return [...text.matchAll(terms.word)].flatMap(({ 0: word, index }) =>
    terms.split(word).flatMap(terms.expand).filter((term) => query.forms.has(term)).map((term) => {
      const at = terms.isRun(term) ? terms.simplified(word).indexOf(term) : -1;
      return { start: index + Math.max(at, 0), end: index + (at < 0 ? word.length : at + term.length), stem: query.forms.get(term) };
    }));
}

export function bestPassage(terms, query, passages) {
  const scored = passages.map((text) => {
    const spans = matches(terms, query, text);
    const exact = query.exact.map((phrase) => text.toLowerCase().indexOf(phrase.toLowerCase())).filter((at) => at >= 0);
    const stems = new Set(spans.map(({ stem }) => stem));
    const worth = [...query.weights].reduce((sum, [stem, weight]) => sum + weight * (stems.has(stem) + exact.length), 0);
    return { text, spans: spans.slice(0, 200), exact, worth };
  });
  return scored.reduce((best, next) => (next.worth > best.worth ? next : best), scored[0] ?? { text: "", spans: [], exact: [], worth: 0 });
}

// A stretch that matches by its meaning, to be shown whole. Its bounds count characters as Python does.
export function stretchAt(terms, query, passages, bounds) {
  const text = [...passages.join(" ")].slice(...bounds).join("");
  return { ...bestPassage(terms, query, [text]), worth: 1, width: text.length };
}

// Its best part as pieces of text, of which every second one is a match.
export function excerpt(query, { text, spans, exact, width = WIDTH }) {
  const variety = ({ start }) => {
    const stems = new Set(spans.filter((span) => start <= span.start && span.end <= start + width - LEAD).map(({ stem }) => stem));
    return [...stems].sort().reduce((sum, stem) => sum + query.weights.get(stem), 0);
  };
  const varieties = spans.map(variety);
  const first = exact.length ? Math.min(...exact) : spans[varieties.indexOf(Math.max(...varieties))]?.start ?? 0;
  const from = first < LEAD || text.length <= width ? 0 : Math.min(text.indexOf(" ", first - LEAD) + 1 || first, first);
  const pieces = [];
  let at = from;
  for (const { start, end } of [...spans].sort((a, b) => a.start - b.start)) {
    if (end <= at || start >= from + width) continue;
    if (start <= at && pieces.length) pieces.push(pieces.pop() + text.slice(at, end));
    else pieces.push(text.slice(at, start), text.slice(Math.max(at, start), end));
    at = end;
  }
  pieces.push(text.slice(at, from + width) + (from + width < text.length ? "…" : ""));
  if (from) pieces[0] = `…${pieces[0]}`;
  return pieces;
}
