module;
#include <magic_enum/magic_enum.hpp>
export module enums;

export namespace magic_enum {
using magic_enum::enum_cast;
using magic_enum::enum_count;
using magic_enum::enum_name;
using magic_enum::enum_values;
} // namespace magic_enum
