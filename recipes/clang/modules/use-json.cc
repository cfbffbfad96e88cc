import std;
import json;

int main() {
  auto document = nlohmann::json::parse(R"({"sizes": [3, 1, 2], "name": "box"})");
  auto sizes = document.at("sizes").get<std::vector<int>>();
  std::ranges::sort(sizes);
  document["sizes"] = sizes;
  std::println("{}", document.dump(2));
  return nlohmann::json::diff(document, document.flatten().unflatten()).size() != 0;
}
