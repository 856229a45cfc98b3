// A table, formula or listing that is wider than the page scrolls in its own box, which the keyboard must reach.
function markScrollers() {
  for (const box of document.querySelectorAll("article :is(pre, .math, .table-scroll, .pst-scrollable-table-container, .text_html)")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  markScrollers();
});
addEventListener("resize", markScrollers);
addEventListener("toggle", markScrollers, true);

addEventListener("DOMContentLoaded", () => {
  // myst-nb labels every fold "Toggle hidden content", which hides "Show solution" from screen readers.
  for (const summary of document.querySelectorAll("article summary")) summary.removeAttribute("aria-label");
});

// A site opened from disk may not fetch its own pages, which search does to quote them.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
