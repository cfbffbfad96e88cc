// Commands that each make one object from files in the scratch folder, here or on a cluster.
#pragma once

#include "pipeline/pipeline.h"

struct object_job {
  GPtrArray *command; // without its -o
  char *object;
  double cost; // in any unit
};

// Runs those of the struct object_job whose object is not there yet, and returns their number. An object
// appears by rename. A job that fails is run again, and if that does not help, stops the program.
guint launcher_run(struct pipeline *pipeline, GArray *jobs);
