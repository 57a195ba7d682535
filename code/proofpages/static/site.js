// Mends what keeps keyboards and screen readers out of Material's pages.
(() => {
  // Zensical has no search box until the reader opens it.
  const box = document.querySelector(".md-search[role=dialog] input");
  box?.closest(".md-search").setAttribute("aria-label", box.placeholder);

  // Whatever scrolls has to take the focus, or its far side cannot be reached by keyboard.
  const scrollers = "pre, pre > code, .md-typeset__scrollwrap, .katex-display, .pp-wide, .pp-output, .highlight";
  const sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const overflows = target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight;
      if (overflows && /auto|scroll/.test(getComputedStyle(target).overflow)) target.tabIndex = 0;
    }
  });
  const watch = () => document.querySelectorAll(scrollers).forEach((each) => sizes.observe(each));
  watch();
  // Material wraps tables once the document is ready, and fonts change what fits.
  addEventListener("load", () => {
    sizes.disconnect();
    watch();
  });

  // The boxes of a task list have no names.
  for (const box of document.querySelectorAll(".task-list-control input")) {
    box.setAttribute("aria-label", box.closest("li").textContent.trim());
  }
})();
