#pragma once

#include <cmath>
#include <numbers>

#include "compat/dali/arguments.h"
#include "core/error.h"
#include "media/image/warp.h"

// Affine maps of the plane, in which x runs to the right and y downwards.
namespace feedline::compat::dali {

using media::Affine;

/// From the six numbers of a matrix with two rows.
inline Affine affine_from(std::span<const double> m) {
  if (m.size() != 6) fail<DataError>("a matrix needs 6 numbers, and this one has {}", m.size());
  return {m[0], m[1], m[2], m[3], m[4], m[5]};
}

inline Affine translation(double x, double y) { return {.x0 = x, .y0 = y}; }

inline Affine rotation(double degrees) {
  const double radians = degrees * std::numbers::pi / 180;
  return {std::cos(radians), -std::sin(radians), 0, std::sin(radians), std::cos(radians), 0};
}

/// Applies `b`, and then `a`.
inline Affine operator*(const Affine& a, const Affine& b) {
  return {(a.xx * b.xx) + (a.xy * b.yx),        (a.xx * b.xy) + (a.xy * b.yy),
          (a.xx * b.x0) + (a.xy * b.y0) + a.x0, (a.yx * b.xx) + (a.yy * b.yx),
          (a.yx * b.xy) + (a.yy * b.yy),        (a.yx * b.x0) + (a.yy * b.y0) + a.y0};
}

inline Affine inverted(const Affine& m) {
  const double determinant = (m.xx * m.yy) - (m.xy * m.yx);
  if (determinant == 0) fail<DataError>("the matrix has no inverse");
  const Affine linear{m.yy / determinant,  -m.xy / determinant, 0,
                      -m.yx / determinant, m.xx / determinant,  0};
  return linear * translation(-m.x0, -m.y0);
}

}  // namespace feedline::compat::dali
