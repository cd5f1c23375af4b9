"""One step and the timeline, as functions of their inputs."""
