#include <feedline/dtype.h>
#include <feedline/named.h>

#include <array>

namespace feedline {
namespace {

struct Traits {
  std::string_view name;
  std::size_t size;
};

constexpr auto kTraits = std::to_array<Traits>({
    {"bool", 1},     {"int8", 1},    {"int16", 2},   {"int32", 4},     {"int64", 8},
    {"uint8", 1},    {"uint16", 2},  {"uint32", 4},  {"uint64", 8},    {"float16", 2},
    {"bfloat16", 2}, {"float32", 4}, {"float64", 8}, {"complex64", 8}, {"complex128", 16},
    {"str", 0},      {"bytes", 0},   {"any", 0},     {"json", 0},      {"none", 0},
});
static_assert(kTraits.size() == static_cast<std::size_t>(DType::none) + 1);

}  // namespace

std::size_t item_size(DType dtype) { return kTraits[static_cast<std::size_t>(dtype)].size; }

std::string_view to_string(DType dtype) { return kTraits[static_cast<std::size_t>(dtype)].name; }

DType parse_dtype(std::string_view name) {
  std::vector<std::string> known;
  for (std::size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i);
    known.emplace_back(kTraits[i].name);
  }
  detail::throw_unknown_name("dtype", name, known);
}

}  // namespace feedline
