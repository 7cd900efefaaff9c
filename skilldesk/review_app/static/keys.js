// Every key passes through here, and never reaches Streamlit's own shortcuts, which fire whatever the page is doing.
// The server takes a moment to answer, and people do not wait. So a key belongs to what was on the screen when it was
// pressed: it is kept for the dialog that is opening, or it is dropped with a notice.
//
// Typing cannot admit, by a rule with no clock in it. A key is either carried out as a command or added to `typed`,
// which only Esc, Tab, the pointer or a confirmation empties. While `typed` holds anything, the page's other keys are
// off, and Enter does not confirm a dialog that admits unless the pointer opened it.
if (!window.skilldeskHandlesKeys) {
  window.skilldeskHandlesKeys = true;
  const DIALOG_NEVER_CAME_MS = 3000;
  const OPENERS = "[class*=st-key-asks-] button";
  const BUTTONS = "button:not([data-testid=stNumberInput] *), .desk a.button";
  const SEARCH = "input[aria-label=Search]";
  const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";
  // These are typing too, though they give no character.
  const EDITING_KEYS = ["Backspace", "Delete", "Dead", "Process", "Unidentified"];
  // Stands in `typed` for a dropped key whose name was not kept.
  const SOME_KEY = "Unidentified";
  const KEYS_OFF = "Those keys did nothing. Press Esc to use the page's keys again.";
  const TOO_EARLY = "Enter came before this dialog did, so nothing was decided.";
  const NOT_BY_ENTER = "After typing, Enter does not confirm this. Click the button, or press Ctrl+Enter or ⌘+Enter.";

  const find = (selector) => document.querySelector(selector);
  const on = (type, listener) => window.addEventListener(type, listener, true);
  const say = (text) => skilldeskNotice("keys", text);
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const isCharacter = (key) => [...key].length === 1;
  const dialog = () => find("[role=dialog]:has([data-st-user-dialog])");
  const reasonBox = () => find("[role=dialog] [class*=st-key-why-] input");
  const yesButton = () => find("[role=dialog] [class*=st-key-yes-] button");
  const admits = () => find("[role=dialog] [class*=st-key-yes-admits-]");
  const stockReason = (digit) => /^[1-9]$/.test(digit) && find(`[role=dialog] [class*=st-key-reason-${digit}-] button`);
  const isIdle = () => find("[data-testid=stApp]").dataset.testScriptState === "notRunning";
  const isCardBehind = () => {
    const asked = new URLSearchParams(location.search).get("candidate");
    return asked && find("[data-candidate]") && find("[data-candidate]").dataset.candidate !== asked;
  };
  const buttonFor = (key) =>
    [...document.querySelectorAll("[data-testid=stMain] :is(button kbd, [data-key])")]
      .find((label) => (label.dataset.key ?? label.textContent).toLowerCase() === key.toLowerCase())
      ?.closest("button, a");

  // The keys that were text, or were dropped.
  const typed = new Set();
  // What has been typed for a dialog that is not drawn yet.
  let opening = null;
  // From pressing a button that opens a dialog until one is drawn, however long that takes.
  let isAsking = false;
  let isOpenedByPointer = false;
  // From asking for another candidate, or confirming, until the answer is drawn.
  let isMoving = false;
  // What the page and the dialog showed at the start of that.
  let shownBefore = {};
  // Whether the focus is where a closing dialog left it, and not where the person put it.
  let isFocusInherited = false;
  // What has been typed after "/", while the page with the search box is on its way.
  let searching = null;

  const stopTyping = () => {
    typed.clear();
    say("");
  };
  // A key that was dropped because it came too early may be pressed again.
  const isMidSentence = (key) => [...typed].some((other) => other !== key);
  const ignore = (event) => {
    drop(event);
    typed.add(event.key);
    say(KEYS_OFF);
  };

  const textIn = (area) => [...(area?.querySelectorAll(".desk") ?? [])].map((part) => part.textContent).join();
  const shownNow = () => ({ page: textIn(find("[data-testid=stMain]")), dialog: textIn(dialog()) });
  const startMoving = () => {
    isMoving = true;
    shownBefore = shownNow();
  };
  // A busy browser may take in a whole answer between two frames, and then never shows the page as running.
  const isRedrawn = () => {
    const shown = shownNow();
    return shown.page !== shownBefore.page || (dialog() && shown.dialog !== shownBefore.dialog);
  };

  const write = (text) => {
    reasonBox().focus({ preventScroll: true });
    reasonBox().select();
    document.execCommand(text ? "insertText" : "delete", false, text);
  };
  const submit = (button) => {
    stopTyping();
    // One turn later, so that the form has taken in the last character.
    setTimeout(() => button.click());
  };
  const confirm = () => {
    const stock = stockReason(reasonBox().value);
    if (stock) write("");
    submit(stock || yesButton());
  };

  const focusReason = () => {
    // On a phone the reason box would raise the keyboard, over what is to be read.
    const isTouched = admits() && matchMedia("(pointer: coarse)").matches;
    (isTouched ? dialog() : reasonBox())?.focus({ preventScroll: true });
  };

  const startDialog = () => {
    const { text, endedBy, hasMore } = opening ?? {};
    opening = null;
    isAsking = false;
    focusReason();
    if (text) write(text);
    if (admits()) find("[data-testid=stDialog]").scrollTo(0, 0);
    say("");
    // Only a dialog that shows nothing beyond the card may be confirmed before it was seen.
    const takesEarlyEnter = yesButton().closest("[class*=st-key-yes-early-]");
    if (endedBy === "Escape") dialog().querySelector("[aria-label=Close]").click();
    else if (endedBy && takesEarlyEnter) confirm();
    else if (endedBy) say(TOO_EARLY);
    if (hasMore) {
      typed.add(SOME_KEY);
      say(KEYS_OFF);
    }
  };

  let yesSeen = null;
  new MutationObserver((changes) => {
    const yes = reasonBox() && yesButton();
    if (yes && (opening || !yesSeen)) startDialog();
    // A redraw has replaced the button, and the focus that it had would fall on Close.
    else if (yes && yes !== yesSeen && !document.activeElement.matches(FIELDS)) focusReason();
    if (yesSeen && !dialog()) {
      isFocusInherited = true;
      isOpenedByPointer = false;
    }
    yesSeen = yes || (dialog() && yesSeen);
    if (searching !== null && find(SEARCH) && isIdle()) {
      const text = searching;
      searching = null;
      find(SEARCH).focus();
      if (text) document.execCommand("insertText", false, text);
    }
    const hasRun = changes.some((change) => change.type === "attributes");
    if (isMoving && isIdle() && (hasRun || isRedrawn())) isMoving = false;
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-test-script-state"] });

  const keepForDialog = (event) => {
    const { key } = event;
    drop(event);
    if (event.repeat) return;
    if (isCharacter(key)) typed.add(key);
    if (opening.endedBy) opening.hasMore ||= isCharacter(key);
    else if (["Enter", "Escape"].includes(key)) opening.endedBy = key;
    else if (key === "Backspace") opening.text = opening.text.slice(0, -1);
    else if (isCharacter(key)) opening.text += key;
  };

  const enterInDialog = (event) => {
    const { target } = event;
    if (target.matches("textarea, a, summary")) return;
    // In another field, Enter hands in that field's text.
    if (target.matches(FIELDS) && target !== reasonBox()) return;
    drop(event);
    if (event.repeat || isMoving) return;
    // Text takes the focus to the reason box, so only Tab or the pointer can have left it on a button.
    const button = !target.matches("[role=radio]") && target.closest("[role=dialog] button");
    if (button) submit(button);
    else if (admits() && typed.size && !isOpenedByPointer) say(NOT_BY_ENTER);
    else if (yesButton()) confirm();
  };

  const textInDialog = (event) => {
    const { key, target } = event;
    // The key that opened the dialog may still be held down.
    if (event.repeat && !typed.size) return drop(event);
    if (isMoving) return ignore(event);
    typed.add(key);
    if (key === " " && target.matches("button, [type=checkbox], [type=radio]")) return;
    event.stopImmediatePropagation();
    if (!target.matches(FIELDS)) reasonBox()?.focus();
  };

  const onPage = (event) => {
    const { key, target } = event;
    if (key === "Tab") stopTyping();
    if (target.matches(FIELDS)) {
      if (isCharacter(key)) typed.add(key);
      if (key === "Escape") setTimeout(() => target.blur());
    } else if (key === "Enter" || key === " ") {
      if (isMidSentence(key) || (key === " " && isFocusInherited)) return ignore(event);
      if (event.repeat ? key === "Enter" : isFocusInherited) drop(event);
    } else if (key === "/" && !isMidSentence(key)) {
      drop(event);
      if (find(SEARCH)) return find(SEARCH).focus();
      searching = "";
      find("#key-list a").click();
    } else if (isCharacter(key)) {
      const button = buttonFor(key);
      if (event.repeat && button) return drop(event);
      if (!button || button.disabled || isMidSentence(key)) return ignore(event);
      if ((isMoving || isCardBehind()) && button.matches(OPENERS)) return ignore(event);
      drop(event);
      isFocusInherited = false;
      button.click();
    }
  };

  on("keydown", (event) => {
    const { key } = event;
    if (!key) return;
    if ((event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph")) {
      if (key !== "Enter" || !yesButton()) return;
      drop(event);
      if (!event.repeat && !isMoving) confirm();
      return;
    }
    if (event.isComposing || EDITING_KEYS.includes(key)) typed.add(key);
    if (event.isComposing) return;
    if (key === "Tab") isFocusInherited = false;
    if (key === "Escape") stopTyping();
    if (searching !== null) {
      drop(event);
      if (isCharacter(key)) searching += key;
      if (key === "Escape") searching = null;
      return;
    }
    if (opening && isIdle() && performance.now() - opening.at > DIALOG_NEVER_CAME_MS && !dialog()) {
      // The key that asked for it counts as dropped, so that what follows is not taken for commands.
      if (key !== "Escape") typed.add(SOME_KEY);
      opening = null;
    }
    if (opening && !(dialog() && isIdle() && key === "Escape")) keepForDialog(event);
    else if (!dialog()) onPage(event);
    else if (key === "Enter") enterInDialog(event);
    else if (isCharacter(key)) textInDialog(event);
  });

  on("pointerdown", () => {
    searching = null;
    isFocusInherited = false;
    stopTyping();
  });
  on("click", (event) => {
    if (event.target.closest(OPENERS) && !dialog()) {
      opening = { text: "", endedBy: "", hasMore: false, at: performance.now() };
      // After two buttons, the dialog that comes may be the other one's.
      isOpenedByPointer = event.detail > 0 && !isAsking;
      isAsking = true;
    }
    // Otherwise the Enter that follows would untick what was just ticked.
    if (event.detail && event.target.closest("[role=dialog] [data-testid=stButtonGroup] button")) focusReason();
    if (event.target.closest("[class*=st-key-confirm-] button")) {
      startMoving();
      // A refusal is written just above the form.
      event.target.scrollIntoView({ block: "nearest" });
    }
  });
  on("skilldesk-moves", startMoving);
  // The second half of a double click must never reach a button: the page may have moved on.
  for (const type of ["pointerdown", "mousedown", "click"]) {
    on(type, (event) => {
      if (event.detail > 1 && event.target.closest(BUTTONS)) drop(event);
    });
  }

  // A select box keeps the focus after a choice, and would take the page's keys for typing.
  const leaveSelectBox = () => setTimeout(() => {
    if (document.activeElement.closest("[data-testid=stSelectbox]")) document.activeElement.blur();
    stopTyping();
  }, 50);
  on("pointerup", (event) => event.target.closest("[role=option]") && leaveSelectBox());
  on("keyup", (event) => event.key === "Enter" && event.target.closest("[data-testid=stSelectbox]") && leaveSelectBox());
}
