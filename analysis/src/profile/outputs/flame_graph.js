// A click on a frame widens it to the whole graph. A search marks frames, and adds up their share.
"use strict";
for (const graph of Array.from(document.querySelectorAll(".frames"))) {
    const boxes = Array.from(graph.children, (element) => {
        const [x, y, width] = ["x", "y", "width"].map((name) => parseFloat(element.getAttribute(name) ?? ""));
        return { element, x, y, width, name: element.querySelector("text")?.textContent ?? "" };
    });
    // Positions are rounded, so edges that meet may seem to overlap by this much.
    const SLACK = 0.001;

    for (const chosen of boxes) {
        chosen.element.addEventListener("click", () => {
            for (const { element, x, width } of boxes) {
                const start = Math.max(x, chosen.x);
                const shared = Math.min(x + width, chosen.x + chosen.width) - start;
                element.setAttribute("x", `${(100 * (start - chosen.x)) / chosen.width}%`);
                element.setAttribute("width", `${shared > SLACK ? (100 * shared) / chosen.width : 0}%`);
            }
        });
    }

    const search = /** @type {Element} */ (graph.previousElementSibling);
    search.textContent = "Search";
    search.addEventListener("click", () => {
        const wanted = (prompt("Mark the functions whose names contain") ?? "").toLowerCase();
        let share = 0;
        let end = 0;
        for (const { element, x, width, name } of boxes.slice(1)) {
            const isFound = wanted !== "" && name.toLowerCase().includes(wanted);
            element.classList.toggle("found", isFound);
            // Callers come first, and what they call is part of them.
            if (isFound && x > end - SLACK) {
                share += width;
                end = x + width;
            }
        }
        search.textContent = wanted === "" ? "Search" : `${wanted}: ${share.toFixed(1)}%`;
    });
}
