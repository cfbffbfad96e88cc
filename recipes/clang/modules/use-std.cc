import std;

int main() {
  const std::string text = "to be or not to be";
  const std::regex word("[a-z]+");
  std::unordered_map<std::string, int> counts;
  for (std::sregex_iterator match(text.begin(), text.end(), word), end; match != end; ++match)
    counts[match->str()]++;
  auto repeated = counts | std::views::filter([](const auto &pair) { return pair.second > 1; }) |
                  std::views::keys | std::ranges::to<std::set>();
  std::variant<std::size_t, std::filesystem::path> answer = std::async([&] { return repeated.size(); }).get();
  std::println("{}", repeated);
  return std::get<0>(answer) != 2;
}
