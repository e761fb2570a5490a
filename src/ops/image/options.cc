#include "ops/image/options.h"

#include <array>

namespace feedline::image {
namespace {

/// N numbers, from that many or from fewer that repeat.
template <class T, std::size_t N>
std::array<T, N> read_repeated(std::string_view name, std::string_view wanted,
                               const Argument& argument) {
  const std::vector<T> given = feedline::conversion(Of<std::vector<T>>()).read(name, argument);
  if (given.empty() || N % given.size() != 0) throw_wrong_argument(name, wanted, argument);
  std::array<T, N> numbers{};
  for (std::size_t i = 0; i < N; ++i) numbers[i] = given[i % given.size()];
  return numbers;
}

}  // namespace

Conversion<Size> conversion(Of<Size> /*type*/) {
  return {{.kind = ArgumentType::Kind::integer, .is_list = true},
          [](std::string_view name, const Argument& argument) {
            const auto sides = read_repeated<int, 2>(name, "one or two integers", argument);
            return Size(sides[0], sides[1]);
          },
          [](Size size) -> Argument {
            if (size.height == size.width) return size.height;
            return Value::List{size.height, size.width};
          }};
}

Conversion<Range> conversion(Of<Range> /*type*/) {
  return {{.kind = ArgumentType::Kind::number, .is_list = true},
          [](std::string_view name, const Argument& argument) {
            const auto bounds = read_repeated<double, 2>(name, "(low, high)", argument);
            return Range{bounds[0], bounds[1]};
          },
          [](Range range) { return Value::List{range.low, range.high}; }};
}

Conversion<Padding> conversion(Of<Padding> /*type*/) {
  return {{.kind = ArgumentType::Kind::integer, .is_list = true},
          [](std::string_view name, const Argument& argument) {
            const auto sides = read_repeated<int, 4>(name, "1, 2 or 4 integers", argument);
            return Padding{sides[0], sides[1], sides[2], sides[3]};
          },
          [](const Padding& padding) -> Argument {
            const auto [left, top, right, bottom] = padding;
            if (left == top && left == right && left == bottom) return left;
            return Value::List{left, top, right, bottom};
          }};
}

Conversion<Interpolation> conversion(Of<Interpolation> /*type*/) {
  return choice<Interpolation>({"nearest", "bilinear", "bicubic", "lanczos"});
}

Conversion<Interpolations> conversion(Of<Interpolations> /*type*/) {
  const auto list = feedline::conversion(Of<std::vector<Interpolation>>());
  return {list.type,
          [=](std::string_view name, const Argument& argument) {
            const std::vector<Interpolation> given = list.read(name, argument);
            return Interpolations(given.begin(), given.end());
          },
          list.write};
}

Conversion<Range> angles() {
  const Conversion<Range> pair = conversion(Of<Range>());
  return {pair.type,
          [=](std::string_view name, const Argument& argument) {
            const Range given = pair.read(name, argument);
            return detail::items_of(argument).size() == 1 ? Range{-given.high, given.high} : given;
          },
          pair.write};
}

Conversion<PaddingMode> conversion(Of<PaddingMode> /*type*/) {
  return choice<PaddingMode>({"constant", "edge", "reflect", "symmetric"});
}

}  // namespace feedline::image
