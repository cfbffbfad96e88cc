import std.compat;

int main() {
  std::array<double, 16> roots;
  std::ranges::generate(roots, [next = uint32_t{0}]() mutable { return sqrt(next++); });
  std::ostringstream text;
  std::ranges::copy(roots, std::ostream_iterator<double>(text, " "));
  puts(text.str().c_str());
  return strtod(text.str().c_str() + 2, nullptr) != 1;
}
