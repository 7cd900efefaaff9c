"""What runs on a teammate's machine, with no database: sync, verify, the hook and the typeahead."""
