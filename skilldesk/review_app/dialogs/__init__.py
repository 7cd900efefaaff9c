"""The dialogs in which a person confirms a decision. `dialog.py` says how they are bound to what they show."""
