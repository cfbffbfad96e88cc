// Turns a stage's binary into the one that ships.
#pragma once

#include "pipeline/pipeline.h"

// Drops what only turboprop needed, and strips as the project's own build did.
void finish_sections(struct pipeline *pipeline, enum stage stage, guint target, const char *path);

// Also makes sure that the scratch folder's path is nowhere in it.
void finish_binary(struct pipeline *pipeline, enum stage stage, guint target, const char *path);
