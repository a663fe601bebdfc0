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
    const label = `Filter ${table.dataset.sortable}`;
    const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: label, ariaLabel: label });
    filter.oninput = () => {
      const words = filter.value.toLowerCase().split(/\s+/);
      for (const row of body.rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    };
    table.parentElement.before(filter);
  }

  if (document.querySelector("#mk-search")) {
    document.body.append(Object.assign(document.createElement("script"), { src: new URL("search.js", here) }));
  }
})();
