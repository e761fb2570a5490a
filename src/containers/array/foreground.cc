#include "containers/array/foreground.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "containers/array/bounded_map.h"
#include "core/error.h"
#include "core/strided.h"
#include "core/visit.h"

namespace feedline::arrays {
namespace {

constexpr std::size_t kMostPositions = 4096;
constexpr std::size_t kMostMasks = 4096;
constexpr std::int64_t kMostScannedElements = std::int64_t{1} << 36;
constexpr std::int64_t kBlockElements = std::int64_t{1} << 23;

/// The numbers, in C order, of the elements whose hashes are lowest. Unlike every nth, they form no
/// pattern.
class PositionSample {
 public:
  void add(std::int64_t number) {
    if (!is_chosen(number)) return;
    numbers_.push_back(number);
    while (numbers_.size() > kMostPositions) {
      highest_hash_ -= highest_hash_ / 4;
      std::erase_if(numbers_, [&](std::int64_t kept) { return !is_chosen(kept); });
    }
  }

  std::vector<std::int64_t> sorted() const {
    std::vector<std::int64_t> numbers = numbers_;
    std::ranges::sort(numbers);
    return numbers;
  }

 private:
  bool is_chosen(std::int64_t number) const { return Random::mix(number + 1) <= highest_hash_; }

  std::uint64_t highest_hash_ = UINT64_MAX;
  std::vector<std::int64_t> numbers_;
};

template <class T>
void add_line(const T* line, std::int64_t count, std::int64_t first, PositionSample& sample) {
  const auto is_set = [](T value) {
    if constexpr (std::is_class_v<T>) {
      return static_cast<float>(value) != 0;
    } else {
      return value != T{};
    }
  };
  // Most lines are empty, and equal to themselves moved by one.
  if (!is_set(line[0]) && std::memcmp(line, line + 1, (count - 1) * sizeof(T)) == 0) return;
  for (std::int64_t i = 0; i < count; ++i) {
    if (is_set(line[i])) sample.add(first + i);
  }
}

void add_block(const Tensor& values, Region block, const Shape& steps, PositionSample& sample) {
  const std::int64_t width = std::exchange(block.shape[block.shape.rank() - 1], 1);
  visit_real(values.dtype(), [&]<class T>(T /*type*/) {
    const T* line = reinterpret_cast<const T*>(values.data());
    for_each_position(block, [&](const Shape& position) {
      add_line(line, width, offset_of(position, steps), sample);
      line += width;
    });
  });
}

std::vector<std::int64_t> sample_foreground(const ArrayView& mask) {
  const Region whole = Region::whole(mask.shape());
  if (whole.shape.elements() > kMostScannedElements) {
    fail<DataError>("a foreground of {} is too large to search: it may have 2^36 elements",
                    to_string(whole.shape));
  }
  Shape cell = whole.shape;
  while (cell.elements() > kBlockElements) {
    const auto longest = std::ranges::max_element(std::as_const(cell)) - cell.begin();
    cell[longest] = (cell[longest] + 1) / 2;
  }
  PositionSample sample;
  for_each_position(cells_touching(whole, cell), [&](const Shape& position) {
    const Region block = intersection(cell_at(position, cell), whole);
    ArrayView part = mask;
    part.crop(block);
    add_block(part.read(), block, dense_strides(whole.shape, 1), sample);
  });
  return sample.sorted();
}

}  // namespace

std::optional<Shape> draw_foreground(const ArrayView& mask, Random& random) {
  using Numbers = std::vector<std::int64_t>;
  static const auto* const known = new BoundedMap<Numbers>(kMostMasks);
  Shape position = mask.shape();
  if (position.elements() == 0) return std::nullopt;
  const auto sample = [&] { return sample_foreground(mask); };
  const auto numbers = mask.identity() != 0 ? known->get(mask.identity(), sample)
                                            : std::make_shared<const Numbers>(sample());
  if (numbers->empty()) return std::nullopt;
  std::int64_t number = (*numbers)[random.below(std::ssize(*numbers))];
  for (std::size_t axis = position.rank(); axis-- > 0;)
    number /= std::exchange(position[axis], number % position[axis]);
  return position;
}

}  // namespace feedline::arrays
