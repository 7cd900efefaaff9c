// A held key and the second half of a double click must never reach a button: the page may have moved on.
if (!window.skilldeskIgnoresRepeats) {
  window.skilldeskIgnoresRepeats = true;
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea") || (event.target.matches("input") && event.key !== "Enter");
    if (event.repeat && !isTyping && (event.key === "Enter" || event.key.length === 1)) drop(event);
  }, true);
  for (const type of ["pointerdown", "mousedown", "click"]) {
    window.addEventListener(type, (event) => {
      if (event.detail > 1 && event.target.closest("[role=dialog] button")) drop(event);
    }, true);
  }
}
