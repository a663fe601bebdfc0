// Keyboard search and sortable tables. A classic script, so that it also runs from file://.
(() => {
  const here = document.currentScript.src;

  addEventListener("keydown", (event) => {
    const typing = event.target.closest?.("input:not([type=checkbox], [type=radio]), select, textarea");
    const shortcut = (event.key === "/" && !typing) || (event.key === "k" && (event.ctrlKey || event.metaKey));
    if (!shortcut) return;
    event.preventDefault();
    event.stopPropagation();
    (document.querySelector("#mk-search input") ?? document.querySelector(".mk-box-search input"))?.select();
  }, true);

  function compare(first, second) {
    const [a, b] = [first, second].map((cell) => cell.dataset.sort ?? cell.textContent.trim());
    return isNaN(a) || isNaN(b) ? a.localeCompare(b) : a - b;
  }

  for (const table of document.querySelectorAll("table[data-sortable]")) {
    const body = table.tBodies[0];
    const headers = [...table.tHead.rows[0].cells];
    headers.forEach((header, column) => {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: header.textContent });
      header.replaceChildren(button);
      button.onclick = () => {
        const sign = header.ariaSort === "ascending" ? -1 : 1;
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.ariaSort = sign > 0 ? "ascending" : "descending";
        body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
      };
    });
    if (table.matches(".mk-projects") && body.rows.length <= 12) continue;
    const label = `Filter ${table.dataset.sortable}`;
    const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: label, ariaLabel: label });
    filter.oninput = () => {
      const words = filter.value.toLowerCase().split(/\s+/);
      for (const row of body.rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    };
    table.parentElement.before(filter);
  }

  const [box, form] = [".mk-box-search", "#mk-search"].map((selector) => document.querySelector(selector));
  const search = () => import(new URL("./search.js", here));
  if (form) {
    for (const [name, value] of new URLSearchParams(location.search)) {
      if (form.elements.namedItem(name)) form.elements.namedItem(name).value = value;
    }
    form.onsubmit = (event) => event.preventDefault();
    search().then(({ searchPage }) => searchPage(form), () => {
      document.querySelector("#mk-search-status").textContent = location.protocol === "file:"
        ? "Search needs a web server. Run “memkit serve”, or “python -m http.server” in the site’s folder."
        : "Search could not be loaded. Reload the page.";
    });
  }
  // If it cannot be loaded, Enter still leads to the search page, which says why.
  box?.addEventListener("input", () => search().then(({ searchBox }) => searchBox(box), () => {}), { once: true });

  const pair = document.querySelector("#mk-compare");
  if (pair) import(new URL("./compare.js", here)).then(({ sideBySide }) => sideBySide(pair), () => {});

  // A result's link carries its snippet. The smallest block with the most of its words is the passage.
  function showMatch() {
    const words = new Set(new URLSearchParams(location.hash.slice(1)).get("match")?.match(/[\p{L}\p{M}\p{N}]+/gu));
    if (!words.size) return;
    const [best] = [...document.querySelectorAll(":is(.mk-body, .mk-lead, article:not(:has(.mk-body))) :is(p, li, tr, pre, h2, h3, h4)")]
      .map((block) => ({ block, size: block.textContent.length, worth: [...words].filter((word) => block.textContent.includes(word)).join("").length }))
      .sort((a, b) => b.worth - a.worth || a.size - b.size);
    document.querySelector(".mk-match")?.classList.remove("mk-match");
    if (!best?.worth) return;
    best.block.classList.add("mk-match");
    best.block.scrollIntoView({ block: best.block.offsetHeight < innerHeight / 2 ? "center" : "start" });
  }
  showMatch();
  addEventListener("hashchange", showMatch);
})();
