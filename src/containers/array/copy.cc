#include "containers/array/copy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

namespace feedline::arrays {
namespace {

constexpr std::int64_t kLineBytes = 64;
// The processor's own prefetcher does not follow short rows from one page to the next.
constexpr std::int64_t kRowsAhead = 6;
constexpr std::int64_t kLongestPrefetchedRow = 1024;
constexpr std::int64_t kTileSide = 48;
constexpr std::int64_t kShortRow = 8;

struct CopyAxis {
  std::int64_t count = 1;
  std::int64_t from = 0;
  std::int64_t into = 0;
};

/// Two axes are copied by a kernel, and the others are loops around it.
struct CopyPlan {
  CopyAxis rows;
  CopyAxis columns;
  std::array<CopyAxis, Shape::kMaxRank> outer{};
  std::size_t rank = 0;

  CopyAxis take(const CopyAxis* axis) {
    const CopyAxis taken = *axis;
    const std::ptrdiff_t place = axis - outer.data();
    std::shift_left(outer.begin() + place, outer.begin() + rank--, 1);
    return taken;
  }
};

CopyPlan plan_copy(const Shape& shape, std::int64_t item, const Shape& from, const Shape& into) {
  CopyPlan plan;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const CopyAxis own{shape[axis], from[axis], into[axis]};
    if (own.count == 1) continue;
    CopyAxis* before = plan.rank > 0 ? &plan.outer[plan.rank - 1] : nullptr;
    if (before != nullptr && before->from == own.from * own.count &&
        before->into == own.into * own.count) {
      *before = {before->count * own.count, own.from, own.into};
    } else {
      plan.outer[plan.rank++] = own;
    }
  }
  const auto fastest = [&](std::int64_t CopyAxis::* side) {
    return std::ranges::min_element(plan.outer.data(), plan.outer.data() + plan.rank, {},
                                    [&](const CopyAxis& axis) { return std::abs(axis.*side); });
  };
  if (plan.rank > 0) plan.columns = plan.take(fastest(&CopyAxis::into));
  if (plan.rank > 0) plan.rows = plan.take(fastest(&CopyAxis::from));
  if (plan.columns.count * item < kShortRow && plan.rows.count > plan.columns.count)
    std::swap(plan.rows, plan.columns);
  return plan;
}

template <class Item>
struct Copier {
  static constexpr std::int64_t kBytes = sizeof(Item);

  static Item get(const std::byte* from) {
    Item item;
    std::memcpy(&item, from, kBytes);
    return item;
  }
  static void put(std::byte* into, const Item& item) { std::memcpy(into, &item, kBytes); }

  template <class CopyRow>
  static void by_rows(CopyAxis rows, std::int64_t bytes, const std::byte* from, std::byte* into,
                      const CopyRow& copy_row) {
    const std::int64_t prefetched = bytes <= kLongestPrefetchedRow ? bytes + kLineBytes - 1 : 0;
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::byte* ahead = from + (std::min(row + kRowsAhead, rows.count - 1) * rows.from);
      for (std::int64_t at = 0; at < prefetched; at += kLineBytes)
        __builtin_prefetch(ahead + std::min(at, bytes - 1));
      copy_row(from + (row * rows.from), into + (row * rows.into));
    }
  }

  static void by_elements(CopyAxis rows, CopyAxis columns, const std::byte* from, std::byte* into) {
    for (std::int64_t row = 0; row < rows.count; ++row, from += rows.from, into += rows.into) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < columns.count; ++i)
        put(into + (i * columns.into), get(from + (i * columns.from)));
    }
  }

  /// For a source whose rows are the target's columns. Lines that lie a round stride apart evict
  /// each other from the processor's cache, so each tile goes through a dense buffer.
  static void transpose(CopyAxis rows, CopyAxis columns, const std::byte* from, std::byte* into) {
    constexpr std::int64_t kPitch = kTileSide * kBytes;
    std::array<std::byte, kTileSide * kPitch> tile;
    for (std::int64_t top = 0; top < rows.count; top += kTileSide) {
      const std::int64_t height = std::min(kTileSide, rows.count - top);
      for (std::int64_t left = 0; left < columns.count; left += kTileSide) {
        const std::int64_t width = std::min(kTileSide, columns.count - left);
        for (std::int64_t i = 0; i < width; ++i)
          std::memcpy(&tile[i * kPitch], from + (top * kBytes) + ((left + i) * columns.from),
                      height * kBytes);
        by_elements({height, kBytes, rows.into}, {width, kPitch, columns.into}, tile.data(),
                    into + (top * rows.into) + (left * columns.into));
      }
    }
  }

  static void plane(CopyAxis rows, CopyAxis columns, const std::byte* from, std::byte* into) {
    const std::int64_t count = columns.count;
    if (columns.from == kBytes && columns.into == kBytes) {
      by_rows(rows, count * kBytes, from, into,
              [=](const std::byte* in, std::byte* out) { std::memcpy(out, in, count * kBytes); });
    } else if (columns.from == kBytes && columns.into == -kBytes) {
      by_rows(rows, count * kBytes, from, into,
              [=](const std::byte* __restrict in, std::byte* __restrict out) {
                for (std::int64_t i = 0; i < count; ++i)
                  put(out - (i * kBytes), get(in + (i * kBytes)));
              });
    } else if (columns.from == 0 && columns.into == kBytes) {
      by_rows(rows, 0, from, into, [=](const std::byte* in, std::byte* out) {
        const Item item = get(in);
        for (std::int64_t i = 0; i < count; ++i) put(out + (i * kBytes), item);
      });
    } else if (rows.from == kBytes && rows.count >= kShortRow) {
      transpose(rows, columns, from, into);
    } else {
      by_elements(rows, columns, from, into);
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each axis.
  static void run(const CopyPlan& plan, std::size_t axis, const std::byte* from, std::byte* into) {
    if (axis == plan.rank) return plane(plan.rows, plan.columns, from, into);
    const CopyAxis own = plan.outer[axis];
    for (std::int64_t i = 0; i < own.count; ++i)
      run(plan, axis + 1, from + (i * own.from), into + (i * own.into));
  }
};

}  // namespace

void copy_box(const Shape& shape, std::size_t item_bytes, const std::byte* from,
              const Shape& strides, const Target& target) {
  if (shape.elements() == 0) return;
  const CopyPlan plan =
      plan_copy(shape, static_cast<std::int64_t>(item_bytes), strides, target.strides);
  switch (item_bytes) {
    case 1: return Copier<std::uint8_t>::run(plan, 0, from, target.data);
    case 2: return Copier<std::uint16_t>::run(plan, 0, from, target.data);
    case 4: return Copier<std::uint32_t>::run(plan, 0, from, target.data);
    case 8: return Copier<std::uint64_t>::run(plan, 0, from, target.data);
    default: return Copier<std::array<std::uint64_t, 2>>::run(plan, 0, from, target.data);
  }
}

Shape repeating_strides(const Shape& shape, const Tensor& value) {
  Shape strides = Region::whole(shape).start;
  if (value.shape().rank() > 0)
    strides[shape.rank() - 1] = static_cast<std::int64_t>(item_size(value.dtype()));
  return strides;
}

void fill_box(const Shape& shape, const Tensor& value, const Target& target) {
  copy_box(shape, item_size(value.dtype()), value.data(), repeating_strides(shape, value), target);
}

}  // namespace feedline::arrays
