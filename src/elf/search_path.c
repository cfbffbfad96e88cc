#include "elf/search_path.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"

#include <fcntl.h>
#include <unistd.h>

static char *without_padding(const char *search_path) {
  const char *padded = g_strrstr(search_path, DELIVERED_LIBRARIES "/");
  const char *slashes = padded ? padded + strlen(DELIVERED_LIBRARIES) : NULL;
  return slashes && !slashes[strspn(slashes, "/")] ? g_strndup(search_path, (size_t)(slashes - search_path))
                                                   : g_strdup(search_path);
}

// An empty entry means the current folder. CMake pads with those, and drops them when it installs.
static char *without_folder(const char *search_path, const char *folder) {
  g_auto(GStrv) entries = g_strsplit(search_path, ":", -1);
  g_autoptr(GPtrArray) kept = strings_new();
  for (char **entry = entries; *entry; entry++)
    if (**entry && !path_within(*entry, folder) && !strings_contain(kept, *entry))
      strings_add(kept, *entry);
  return g_strjoinv(":", (char **)kept->pdata);
}

char *search_path_without(const struct binary *binary, const Elf64_Dyn *entry, const char *folder) {
  if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH) {
    g_autofree char *plain = without_padding(binary_dynamic_string(binary, entry));
    return folder ? without_folder(plain, folder) : g_steal_pointer(&plain);
  }
  const char *needed = entry->d_tag == DT_NEEDED ? binary_dynamic_string(binary, entry) : NULL;
  return needed && folder && (*needed != '/' || path_within(needed, folder)) ? g_strdup(path_name(needed))
                                                                             : NULL;
}

// Each string only shrinks, and no symbol shares its end with a path that changes.
void search_path_forget(const char *path, const char *folder) {
  g_autoptr(binary_t) binary = binary_open(path);
  int descriptor = open(path, O_WRONLY | O_CLOEXEC);
  size_t count = 0;
  const Elf64_Dyn *entries = binary_dynamic(binary, &count);
  for (size_t i = 0; i < count; i++) {
    g_autofree char *text = search_path_without(binary, &entries[i], folder);
    if (!text)
      continue;
    const char *old = binary_dynamic_string(binary, &entries[i]);
    size_t size = strlen(old) + 1;
    g_autofree char *padded = g_malloc0(size);
    g_strlcpy(padded, text, size);
    if (pwrite(descriptor, padded, size, (const uint8_t *)old - binary->bytes) != (ssize_t)size)
      fatal_errno("cannot write %s", path);
  }
  close(descriptor);
}
