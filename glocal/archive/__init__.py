"""Finding the files of an archive: a folder, an S3 prefix or a catalogue."""
