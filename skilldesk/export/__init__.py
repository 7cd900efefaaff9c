"""The register as a tree of files, a catalogue and a feed."""
