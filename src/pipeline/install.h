// The project's own install, run on the result.
#pragma once

#include "pipeline/pipeline.h"

void install_result(struct pipeline *pipeline, enum stage shipped);
