import std;
import enums;

enum class Planet { mercury, venus, earth, mars };
enum class Status { moved = -3, missing = 44, broken = 100 };

int main() {
  for (Planet planet : magic_enum::enum_values<Planet>())
    std::println("{}", magic_enum::enum_name(planet));
  return magic_enum::enum_cast<Status>("missing") != Status::missing || magic_enum::enum_count<Status>() != 3;
}
