if (!window.skilldeskHandlesKeys) {
  window.skilldeskHandlesKeys = true;
  const on = (type, listener) => window.addEventListener(type, listener, true);
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  // A held key and the second half of a double click must never reach a button: the page may have moved on.
  on("keydown", (event) => {
    const isTyping = event.target.matches("textarea") || (event.target.matches("input") && event.key !== "Enter");
    if (event.repeat && !isTyping && (event.key === "Enter" || event.key.length === 1)) drop(event);
  });
  for (const type of ["pointerdown", "mousedown", "click"]) {
    on(type, (event) => {
      if (event.detail > 1 && event.target.closest("[role=dialog] button, [class*=st-key-once] button")) drop(event);
    });
  }

  // In a dialog, Enter works the button that has the focus. After a choice or a typed reason, it confirms.
  on("keydown", (event) => {
    const dialog = event.key === "Enter" && event.target.closest("[role=dialog]");
    if (!dialog) return;
    const confirms = event.target.matches("[type=checkbox], [role=radio], [aria-label=Reason]");
    const button = confirms ? dialog.querySelector("[class*=st-key-yes] button") : event.target.closest("button");
    if (button) {
      drop(event);
      button.click();
    }
  });

  // A select box keeps the focus after a choice, and would take the page's keys for typing.
  const leaveSelectBox = () => setTimeout(() => {
    if (document.activeElement.closest("[data-testid=stSelectbox]")) document.activeElement.blur();
  }, 50);
  on("pointerup", (event) => event.target.closest("[role=option]") && leaveSelectBox());
  on("keyup", (event) => ["Enter", "Escape"].includes(event.key) && leaveSelectBox());
}
