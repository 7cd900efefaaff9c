// Lines at the foot of the window that say why a key or a click did nothing. Each stays until its cause has gone.
if (!window.skilldeskNotice) {
  const notices = document.createElement("div");
  notices.id = "notices";
  notices.role = "status";
  // So that an open dialog does not hide it from screen readers.
  notices.dataset.liveAnnouncer = "true";
  document.body.append(notices);

  // An empty text takes the subject's line away.
  window.skilldeskNotice = (subject, text) => {
    const line = notices.querySelector(`[data-subject=${subject}]`);
    if ((line?.textContent ?? "") === text) return;
    line?.remove();
    if (!text) return;
    const added = document.createElement("p");
    added.dataset.subject = subject;
    added.textContent = text;
    notices.append(added);
  };
}
