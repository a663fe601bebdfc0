// Text as search terms, as in language/terms.py and language/spelling.py. The index brings the tables.
export class Terms {
  constructor({ unspaced, accents, letters, stopWords, endings, silent, simplified }) {
    const letter = `(?![${unspaced}])[\\p{L}\\p{N}]`;
    const part = `${letter}(?:${letter}|\\p{M})*`;
    this.word = new RegExp(`[CcFfGg](?:\\+\\+|#)|${part}(?:_+${part})*|[${unspaced}]+`, "gu");
    this.run = new RegExp(`^[${unspaced}]`);
    this.accents = new RegExp(accents, "g");
    this.endings = new RegExp(`^${endings}$`);
    this.silent = new RegExp(silent, "g");
    this.letters = letters;
    this.variants = simplified;
    this.stopWords = new Set(stopWords);
  }

  split = (text) => text.normalize("NFKC").match(this.word) ?? [];
  isRun = (word) => this.run.test(word);
  isCompound = (word) => /[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_/.test(word);
  fold = (text) => text.normalize("NFKD").replace(this.accents, "").toLowerCase().replace(/[^\0-\x7f]/g, (c) => this.letters[c] ?? c);
  simplified = (run) => run.replace(/./g, (c) => this.variants[c] ?? c);
  sound = (word) => word.replace(this.silent, "").replaceAll("ph", "f");

  literal = (word) => {
    if (this.isRun(word)) return Array.from({ length: Math.max(word.length - 1, 1) }, (_, at) => this.simplified(word.slice(at, at + 2)));
    return this.stopWords.has(word.toLowerCase()) ? [] : [this.fold(word)].filter(Boolean);
  };

  ofQuery = (word) => {
    const terms = this.literal(word);
    if (!terms.length || !this.isCompound(word)) return terms;
    const parts = /^\w+$/.test(word) ? word.match(/[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g) : word.split("_");
    return [...new Set([...terms, terms[0].replaceAll("_", ""), ...parts.flatMap(this.literal)])];
  };

  expand = (word) => {
    if (/[+#]$/.test(word)) return [word.toLowerCase(), word[0].toLowerCase()];
    return [...this.ofQuery(word), ...(word.length > 1 && this.isRun(word) ? this.simplified(word) : [])];
  };

  *bases(word) {
    for (let cut = word.length; cut > 2; cut--) {
      if (!this.endings.test(word.slice(cut))) continue;
      const base = word.slice(0, cut);
      yield* [base, base.replace(/y$/, "i"), base.replace(/i$/, "y")];
      if (/^[eia]/.test(word.slice(cut))) yield `${base}e`;
    }
  }
}

// `known` is in alphabetical order, and has each word with how common it is.
export function nearest(terms, word, known, mayBeUnfinished) {
  if (word.length < 3 || !/^\p{L}+$/u.test(word)) return undefined;
  const most = (word.length > 4) + (word.length > 8);
  const slipsTo = (other) => {
    if (mayBeUnfinished && other.startsWith(word)) return 0;
    const written = slips(word, other, most);
    return written > 1 && most && terms.sound(other) === terms.sound(word) ? 1 : written;
  };
  return known
    .filter(([other]) => other[0] === word[0])
    .map(([other, commonness]) => ({ other, commonness, slips: slipsTo(other) }))
    .filter((found) => found.slips <= most)
    .sort((a, b) => a.slips - b.slips || b.commonness - a.commonness || a.other.length - b.other.length)[0]?.other;
}

function slips(a, b, most) {
  while (a && b && a[0] === b[0]) [a, b] = [a.slice(1), b.slice(1)];
  if (!(a && b && most)) return Math.max(a.length, b.length);
  const cuts = [[1, 0], [0, 1], [1, 1], ...(a[0] === b[1] && a[1] === b[0] ? [[2, 2]] : [])];
  return 1 + Math.min(...cuts.map(([m, n]) => slips(a.slice(m), b.slice(n), most - 1)));
}
