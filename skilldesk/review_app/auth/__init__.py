"""Who may use the app: the printed link, or a sign-in."""
