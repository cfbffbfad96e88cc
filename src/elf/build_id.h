// A build ID that does not depend on the folder that the binary was built in.
#pragma once

// Replaces the linker's ID with a hash of the binary as it will be once `folder` is out of its search path
// and `dropped_section` is gone.
void build_id_restamp(const char *path, const char *folder, const char *dropped_section);
