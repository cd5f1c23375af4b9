"""The command line. Commands import the engine lazily, so that help is instant."""
