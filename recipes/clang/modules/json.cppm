module;
#include <nlohmann/json.hpp>
export module json;

export namespace nlohmann {
using nlohmann::basic_json;
using nlohmann::json;
using nlohmann::json_pointer;
using nlohmann::ordered_json;
} // namespace nlohmann
