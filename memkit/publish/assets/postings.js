// Reads the files that publish/build/search_index.py writes, each once and only when it is needed.
import { Terms } from "./terms.js";

async function fetched(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

export class Postings {
  #files = new Map();

  static async open(root) {
    const folder = new URL("search/", root);
    const manifest = await (await fetched(new URL("index.json", folder), { cache: "no-cache" })).json();
    const index = Object.assign(new Postings(), { folder, manifest, terms: new Terms(manifest.rules) });
    return Object.assign(index, await index.file(manifest.documents));
  }

  file(name, prepare = (value) => value) {
    if (!this.#files.has(name)) {
      const unzip = (response) => new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).json();
      this.#files.set(name, fetched(new URL(`${name}.bin`, this.folder)).then(unzip).then(prepare));
    }
    return this.#files.get(name);
  }

  // Of these files, the one that a word belongs in.
  shardWith(word, names) {
    const hash = new TextEncoder().encode(word).reduce((sum, byte) => (sum * 256 + byte) % 1000003, 0);
    return this.file(names[hash % names.length]);
  }

  // The terms that may share this one's first letter.
  async wordsLike(term) {
    const prepare = (known) => {
      const stems = new Map(known.map(([word, , stem]) => [word, stem || word]));
      const forms = new Map([...stems.values()].map((stem) => [stem, []]));
      for (const [word, stem] of stems) forms.get(stem).push(word);
      return { known, stems, forms };
    };
    const name = this.manifest.words[term.codePointAt(0) % this.manifest.rules.wordLists];
    return name ? this.file(name, prepare) : prepare([]);
  }

  // The document and the place of each occurrence.
  async of(term) {
    const stem = (await this.wordsLike(term)).stems.get(term);
    if (!stem) return [];
    const [steps, places] = (await this.shardWith(stem, this.manifest.shards))[term];
    let at = 0;
    return steps.map((step, n) => [(at += step), places[n]]);
  }

  about = (at) => this.facets[this.facetsOf[at]];

  async text(at) {
    for (const [count, name] of this.manifest.texts) {
      if (at < count) {
        const [url, title, ...passages] = (await this.file(name))[at];
        return { url, title, passages };
      }
      at -= count;
    }
  }
}
