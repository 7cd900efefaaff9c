"""The register: deciding, publishing, exporting and syncing."""
