#include "ops/annotations/points.h"

#include <algorithm>
#include <array>

#include "core/boxes.h"
#include "core/error.h"

namespace feedline {
namespace {

using image::Size;
using media::Point;

bool cuts(const Move& move) {
  return move.kind == Move::Kind::shift || move.kind == Move::Kind::warp;
}

bool mirrors(const Move& move) {
  using enum Move::Kind;
  return move.kind == flip_across || move.kind == flip_down || move.kind == transpose;
}

/// Pixels' centres are at halves.
Point moved(Point point, Size before, const Move& move) {
  switch (move.kind) {
    case Move::Kind::shift: return {point.x + move.left, point.y + move.top};
    case Move::Kind::resize:
      return {point.x * move.size.width / before.width, point.y * move.size.height / before.height};
    case Move::Kind::flip_across: return {before.width - point.x, point.y};
    case Move::Kind::flip_down: return {point.x, before.height - point.y};
    case Move::Kind::transpose: return {point.y, point.x};
    case Move::Kind::warp: return move.warp.inverse()(point);
  }
  return point;
}

Box moved(const Box& box, Size before, const Move& move) {
  const auto corner = [&](int x, int y) { return moved(Point{box[x], box[y]}, before, move); };
  const std::array corners = {corner(0, 1), corner(2, 1), corner(0, 3), corner(2, 3)};
  const auto [left, right] = std::ranges::minmax(corners, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(corners, {}, &Point::y);
  return {left.x, top.y, right.x, bottom.y};
}

Box clipped(Box box, Size size) {
  for (std::size_t i = 0; i < box.size(); ++i)
    box[i] = std::clamp<double>(box[i], 0, i % 2 == 0 ? size.width : size.height);
  return box;
}

Size start_of(const Moves& moves) { return moves.start.value_or(Size()); }

/// Runs `work` on x, y, x, y... in pixels, whatever they count in `format`.
template <class Work>
void in_pixels(std::span<double> values, BoxFormat format, const Moves& moves, const Work& work) {
  if (moves.list.empty()) return work();
  const Size start = is_ratio(format) ? start_of(moves) : Size(1);
  const Size end = is_ratio(format) ? moves.list.back().size : Size(1);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] *= i % 2 == 0 ? start.width : start.height;
  work();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] /= i % 2 == 0 ? end.width : end.height;
}

/// False if the box is cut away.
bool move_box(Box& box, const Moves& moves) {
  Size size = start_of(moves);
  for (const Move& move : moves.list) {
    const Box whole = moved(box, std::exchange(size, move.size), move);
    const auto is_between = [](double sum, int extent) { return sum > 0 && sum < 2.0 * extent; };
    if (move.needs_centers && !(is_between(whole[0] + whole[2], size.width) &&
                                is_between(whole[1] + whole[3], size.height))) {
      return false;
    }
    box = cuts(move) ? clipped(whole, size) : whole;
    if (box != whole && (box[2] <= box[0] || box[3] <= box[1])) return false;
  }
  return true;
}

void move_keypoint(std::span<double> values, const Moves& moves) {
  const bool has_visibility = values.size() == 3;
  if (has_visibility && values[2] == 0) return;
  Point point{values[0], values[1]};
  Size size = start_of(moves);
  for (const Move& move : moves.list) {
    const double center = move.kind == Move::Kind::resize ? 0 : 0.5;
    point = moved(Point{point.x + center, point.y + center}, std::exchange(size, move.size), move);
    point = {point.x - center, point.y - center};
    // A mirror takes the far side of the last pixel to just above -1.
    const bool is_inside =
        point.x > -1 && point.y > -1 && point.x < size.width && point.y < size.height;
    if (has_visibility && cuts(move) && !is_inside) {
      std::ranges::fill(values, 0);
      return;
    }
  }
  values[0] = point.x;
  values[1] = point.y;
}

}  // namespace

std::vector<std::int64_t> move_boxes(const Tensor& boxes, BoxFormat format, const Moves& moves) {
  const std::span values = boxes.span<double>();
  std::vector<std::int64_t> kept;
  in_pixels(values, format, moves, [&] {
    for (std::size_t at = 0; at < values.size(); at += 4) {
      Box box = to_corners({values[at], values[at + 1], values[at + 2], values[at + 3]}, format);
      if (move_box(box, moves)) kept.push_back(static_cast<std::int64_t>(at / 4));
      std::ranges::copy(from_corners(box, format), &values[at]);
    }
  });
  return kept;
}

std::vector<Box> boxes_after(const Moves& moves) {
  const Size unit = moves.are_boxes_fractions ? start_of(moves) : Size(1);
  std::vector<Box> left;
  for (Box box : moves.boxes) {
    for (std::size_t i = 0; i < box.size(); ++i) box[i] *= i % 2 == 0 ? unit.width : unit.height;
    if (move_box(box, moves)) left.push_back(box);
  }
  return left;
}

void move_vertices(const Tensor& vertices, BoxFormat format, const Moves& moves) {
  const std::span values = vertices.span<double>();
  in_pixels(values, format, moves, [&] {
    for (std::size_t at = 0; at < values.size(); at += 2) {
      Point point{values[at], values[at + 1]};
      Size size = start_of(moves);
      for (const Move& move : moves.list)
        point = moved(point, std::exchange(size, move.size), move);
      values[at] = point.x;
      values[at + 1] = point.y;
    }
  });
}

void move_keypoints(const Tensor& keypoints, std::span<const std::pair<int, int>> flip_pairs,
                    const Moves& moves) {
  const Shape& shape = keypoints.shape();
  const std::size_t numbers = shape[shape.rank() - 1];
  const std::int64_t points = shape[shape.rank() - 2];
  const std::span values = keypoints.span<double>();
  for (std::size_t at = 0; at < values.size(); at += numbers)
    move_keypoint(values.subspan(at, numbers), moves);

  if (std::ranges::count_if(moves.list, mirrors) % 2 == 0) return;
  for (std::size_t at = 0; at < values.size(); at += points * numbers) {
    for (const auto& [one, other] : flip_pairs) {
      if (std::max(one, other) >= points)
        fail<DataError>("flip_pairs names keypoint {}, but there are {}", std::max(one, other),
                        points);
      std::ranges::swap_ranges(values.subspan(at + (one * numbers), numbers),
                               values.subspan(at + (other * numbers), numbers));
    }
  }
}

}  // namespace feedline
