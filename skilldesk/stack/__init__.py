"""Technologies and kinds of work: the packaged list, and finding them in a project's manifests or in text."""
