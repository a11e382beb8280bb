"""The store: its schemas, its manifest, reading and writing."""
