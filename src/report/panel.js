// The panel that opens a number's trace. The traces are in the page, so it needs no server.
(() => {
  /** @typedef {[text: string, below?: number[]]} Line A line of a trace, and the indices of those under it. */
  /** @typedef {{lines: Line[], numbers: Record<string, [value: number, top: number[]]>}} Traces */

  /** @type {(id: string) => HTMLElement} */
  const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const panel = part("trace-panel");
  /** @type {Traces | undefined} */
  let traces;
  /** @type {Element | undefined} */
  let chosen;

  /**
   * Writes a line, with the place or digest that ends it set apart.
   * @param {HTMLElement} element
   * @param {string} text
   */
  function write(element, text) {
    const [, main, aside] = /^(.*) {2}\((.*)\)$/s.exec(text) ?? [text, text, ""];
    element.append(`${main} `);
    if (aside) element.appendChild(document.createElement("small")).textContent = aside;
  }

  /**
   * A list of lines. Those under a line are made when it is first opened.
   * @param {Line[]} lines
   * @param {number[]} indices
   * @param {number} openLevels
   * @returns {HTMLUListElement}
   */
  function branch(lines, indices, openLevels) {
    const list = document.createElement("ul");
    for (const [text, below] of indices.map((index) => lines[index])) {
      const item = list.appendChild(document.createElement("li"));
      if (!below) {
        write(item, text);
        continue;
      }
      const details = item.appendChild(document.createElement("details"));
      write(details.appendChild(document.createElement("summary")), text);
      const fill = () => {
        if (details.children.length === 1) details.append(branch(lines, below, openLevels - 1));
      };
      details.addEventListener("toggle", fill);
      details.open = openLevels > 0;
      if (details.open) fill();
    }
    return list;
  }

  /** @param {Element} number */
  function open(number) {
    traces ??= /** @type {Traces} */ (JSON.parse(part("trace-data").textContent ?? ""));
    const address = number.getAttribute("data-address") ?? "";
    const [value, top] = traces.numbers[address];
    const word = /^[\w.@-]+$/.test(address) ? address : `'${address.replaceAll("'", "'\\''")}'`;
    part("trace-address").textContent = address;
    part("trace-value").textContent = String(value);
    part("trace-command").textContent = `rtml-make explain ${word}`;
    part("trace-tree").replaceChildren(branch(traces.lines, top, 4));
    chosen?.classList.remove("chosen");
    chosen = number;
    number.classList.add("chosen");
    panel.hidden = false;
    panel.scrollTop = 0;
    number.scrollIntoView({ block: "nearest" });
  }

  function close() {
    panel.hidden = true;
    chosen?.classList.remove("chosen");
    if (chosen instanceof HTMLElement) chosen.focus({ preventScroll: true });
  }

  /** @type {(event: Event) => Element | null} */
  const numberAt = (event) => (event.target instanceof Element ? event.target.closest("[data-address]") : null);

  document.addEventListener("click", (event) => {
    const number = numberAt(event);
    if (number) open(number);
  });
  document.addEventListener("keydown", (event) => {
    const number = numberAt(event);
    if (event.key === "Escape") close();
    if (number && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      open(number);
      panel.focus({ preventScroll: true });
    }
  });
  part("trace-close").addEventListener("click", close);
})();
