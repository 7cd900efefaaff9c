// A dialog that admits cannot be confirmed until every part of it has been on the screen. Until then its button,
// however it is pressed, scrolls to what is left. This file is loaded before keys.js, and so hears a click first.
if (!window.skilldeskWatchesDialogs) {
  window.skilldeskWatchesDialogs = true;
  const YES = "[role=dialog] [class*=st-key-yes-admits-] button";
  // A part is seen strip by strip, so one that is taller than the window cannot be jumped over.
  const STRIP_PX = 20;
  const MARGIN_PX = 40;

  const find = (selector) => document.querySelector(selector);
  // The numbers of the strips that were seen, by a part's width and text, which outlast a redraw.
  const seen = new Map();
  let watched = null;

  // An expander is one part, and holds only what need not be read.
  const partsOf = (dialog) =>
    [...dialog.querySelectorAll("[data-testid=stElementContainer], summary")].filter(
      (part) => part.matches("summary") || !part.closest("details, [data-testid=stForm]"),
    );

  const visibleBand = () => {
    const top = visualViewport.offsetTop;
    const notice = find("#notices p")?.getBoundingClientRect().top ?? Infinity;
    return { top, bottom: Math.min(top + visualViewport.height, notice) };
  };

  // Notes what is on the screen now. Returns where the first strip that never was lies, or null.
  const firstUnseen = (dialog) => {
    const band = visibleBand();
    let first = null;
    for (const part of partsOf(dialog)) {
      const box = part.getBoundingClientRect();
      const identity = `${part.offsetWidth} ${part.textContent}`;
      if (!seen.has(identity)) seen.set(identity, new Set());
      const strips = seen.get(identity);
      for (let strip = 0; box.height > strip * STRIP_PX; strip++) {
        const top = box.top + strip * STRIP_PX;
        const bottom = Math.min(top + STRIP_PX, box.bottom);
        if (top >= band.top && band.bottom >= bottom) strips.add(strip);
        if (!strips.has(strip)) first ??= top;
      }
    }
    return first;
  };

  const check = () => {
    const dialog = find(YES)?.closest("[role=dialog]");
    const form = find("[role=dialog] [class*=st-key-confirm-]")?.className.match(/st-key-confirm-\w+/)[0];
    if (form && form !== watched) seen.clear();
    watched = form ?? watched;
    const unseen = dialog ? firstUnseen(dialog) : null;
    dialog?.toggleAttribute("data-unseen", unseen !== null);
    skilldeskNotice("unseen", unseen === null ? "" : "Scroll through all of this before you confirm.");
    return unseen;
  };

  let frame = 0;
  const checkSoon = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(check);
  };
  new MutationObserver(checkSoon).observe(document.body, { childList: true, subtree: true, characterData: true });
  for (const type of ["scroll", "resize", "animationend", "transitionend"]) addEventListener(type, checkSoon, true);
  for (const type of ["scroll", "resize"]) visualViewport.addEventListener(type, checkSoon);

  const guard = (event) => {
    if (!event.target.closest(YES)) return;
    const unseen = check();
    if (unseen === null && !find("[role=dialog] [data-testid=stSkeleton]")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (unseen !== null) find("[data-testid=stDialog]").scrollBy(0, unseen - visibleBand().top - MARGIN_PX);
  };
  addEventListener("click", guard, true);
}
