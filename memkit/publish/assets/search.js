// The search page. A query is split as text/terms.py splits the records. Text only ever goes in as text.
(() => {
  const PAGE_SIZE = 10;
  const [form, status, list, more] = ["", "-status", "-results", "-more"].map((end) => document.getElementById(`mk-search${end}`));
  const selects = [...form.querySelectorAll("select")];
  let engine, settings, results = [], terms = [], latest = 0;

  for (const [name, value] of new URLSearchParams(location.search)) {
    if (form.elements.namedItem(name)) form.elements.namedItem(name).value = value;
  }
  form.onsubmit = (event) => event.preventDefault();
  if (location.protocol === "file:") {
    status.textContent = "Search needs a web server. Run “memkit serve”, or “python -m http.server” in the site’s folder.";
    return;
  }

  async function start() {
    const folder = new URL("search/", location.href);
    settings = await (await fetch(new URL("shards.json", folder), { cache: "no-cache" })).json();
    const [first, ...others] = settings.shards.map((name) => new URL(`${name}/`, folder));
    if (!first) return { search: async () => ({ results: [] }) };
    const pagefind = await import(new URL("pagefind.js", first));
    await pagefind.options({ basePath: first.pathname, noWorker: true });
    await Promise.all(others.map((shard) => pagefind.mergeIndex(shard.pathname)));
    return pagefind;
  }

  function split(query) {
    const words = query.normalize("NFKC").match(new RegExp(`[${settings.cjk}]+|(?:(?![${settings.cjk}])[\\p{L}\\p{M}\\p{N}_])+`, "gu")) ?? [];
    const all = words.flatMap((word) => {
      if (new RegExp(`^[${settings.cjk}]`).test(word)) {
        return word.length === 1 ? [word] : [...word.slice(1)].map((char, at) => word[at] + char);
      }
      return /[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_/.test(word) && /^\w+$/.test(word)
        ? word.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*|\d+/g) ?? [] : [word];
    }).map((term) => term.toLowerCase());
    const telling = all.filter((term) => !settings.stopWords.includes(term));
    return [...new Set(telling.length ? telling : all)];
  }

  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  // What any other form of a word still starts with.
  function root(term) {
    const bare = folded(term).replace(/(?<=..)(ing|ed|ies|es|ly|[sye])$/, "");
    return bare.slice(0, Math.max(3, Math.min(term.length - 4, Math.ceil(term.length * 0.55))));
  }

  // A shard that lacks a word has Pagefind drop it, or try its first letters. One hit shows whether it did.
  async function having(pagefind, words, filters) {
    const { results } = await pagefind.search(words.join(" ") || null, { filters });
    const shardOf = (hit) => hit.id.split("_")[0];
    const firsts = new Map([...results].reverse().map((hit) => [shardOf(hit), hit]));
    const sound = new Set();
    await Promise.all([...firsts].map(async ([shard, hit]) => {
      const data = await hit.data();
      const found = folded(`${data.meta.title} ${data.content}`).split(/[^\p{L}\p{N}]+/u);
      if (words.map(root).every((start) => found.some((word) => word.startsWith(start)))) sound.add(shard);
    }));
    return results.filter((hit) => sound.has(shardOf(hit)));
  }

  // A question seldom has all its words in one record, so then any two will do.
  async function matches(pagefind, filters) {
    const exact = await having(pagefind, terms, filters);
    if (exact.length || terms.length < 3) return exact;
    const scored = new Map();
    for (const term of terms) {
      for (const hit of await having(pagefind, [term], filters)) {
        const known = scored.get(hit.id);
        scored.set(hit.id, { hit, words: (known?.words ?? 0) + 1, score: (known?.score ?? 0) + hit.score });
      }
    }
    return [...scored.values()].filter(({ words }) => words > 1).sort((a, b) => b.score - a.score).map(({ hit }) => hit);
  }

  function element(tag, text, properties) {
    return Object.assign(document.createElement(tag), { textContent: text }, properties);
  }

  function snippet(data) {
    const text = data.content.split(settings.divider)[0].trim();
    const words = data.content.split(/\s+/);
    const matched = data.locations.map((at) => words[at]?.replace(/[^\p{L}\p{N}]/gu, "")).filter((word) => word?.length < 16);
    const wanted = [...new Set([...terms, ...matched, ...(form.elements.q.value.match(new RegExp(`[${settings.cjk}]+`, "g")) ?? [])])].filter(Boolean).sort((a, b) => b.length - a.length);
    const pattern = new RegExp(`(${wanted.join("|") || "$^"})`, "iu");
    const first = Math.max(text.search(pattern), 0);
    const from = first < 70 ? 0 : text.lastIndexOf(" ", first - 50) + 1 || first - 50;
    const shown = (from ? "… " : "") + text.slice(from, from + 230) + (from + 230 < text.length ? " …" : "");
    const paragraph = element("p", "");
    paragraph.append(...shown.split(pattern).map((part, at) => (at % 2 ? element("mark", part) : part)));
    return paragraph;
  }

  function row(data) {
    const [href, category, state, ...facts] = data.filters.about[0].split("|");
    const item = element("li", "", { className: `mk-${category}` });
    item.append(element("a", data.meta.title, { href }));
    if (state !== "active") item.append(element("span", state, { className: "mk-status" }));
    item.append(snippet(data), element("small", facts.join(" · ")));
    return item;
  }

  async function show(from) {
    const run = latest;
    const page = await Promise.all(results.slice(from, from + PAGE_SIZE).map((result) => result.data()));
    if (run !== latest) return;
    if (!from) list.replaceChildren();
    list.append(...page.map(row));
    more.hidden = list.children.length >= results.length;
    status.textContent = results.length
      ? `${results.length.toLocaleString("en")} result${results.length > 1 ? "s" : ""}, live records first.`
      : "Nothing matches. Try fewer words, or fewer filters.";
  }

  async function search() {
    const run = ++latest;
    const query = form.elements.q.value.trim();
    const filters = Object.fromEntries(selects.filter((select) => select.value).map((select) => [select.name, select.value]));
    const address = new URLSearchParams({ ...(query && { q: query }), ...filters }).toString();
    history.replaceState(null, "", address ? `?${address}` : location.pathname);
    if (!address) {
      list.replaceChildren();
      more.hidden = true;
      status.textContent = "Type words, an identifier or a question.";
      return;
    }
    try {
      const pagefind = await (engine ??= start());
      if (run !== latest) return;
      terms = split(query);
      const all = query && !terms.length ? [] : await matches(pagefind, filters);
      const live = filters.status || !all.length ? all : await matches(pagefind, { ...filters, status: "active" });
      if (run !== latest) return;
      const isLive = new Set(live.map((result) => result.id));
      results = [...all.filter((result) => isLive.has(result.id)), ...all.filter((result) => !isLive.has(result.id))];
      await show(0);
    } catch (error) {
      engine = undefined;
      status.textContent = `The search index could not be loaded (${error.message}). Reload the page.`;
    }
  }

  let timer;
  form.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, 150);
  };
  more.onclick = () => show(list.children.length);
  addEventListener("keydown", (event) => {
    const stops = [form.elements.q, ...list.querySelectorAll("a")];
    const at = stops.indexOf(document.activeElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && at >= 0) {
      event.preventDefault();
      stops[at + step]?.focus();
    }
  });
  search();
})();
