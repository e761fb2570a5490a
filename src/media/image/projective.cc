#include "media/image/projective.h"

namespace feedline::media {
namespace {

using Matrix3 = std::array<std::array<double, 3>, 3>;

Matrix3 matrix_of(const Projective& map) {
  const Affine& top = map.affine;
  return {{{top.xx, top.xy, top.x0}, {top.yx, top.yy, top.y0}, {map.wx, map.wy, map.w0}}};
}

Projective map_of(const Matrix3& m) {
  return {{m[0][0], m[0][1], m[0][2], m[1][0], m[1][1], m[1][2]}, m[2][0], m[2][1], m[2][2]};
}

}  // namespace

Projective Projective::from_square(const std::array<Point, 4>& corners) {
  const auto& [a, b, c, d] = corners;
  const Point excess{a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y};
  const Point right{b.x - c.x, b.y - c.y};
  const Point bottom{d.x - c.x, d.y - c.y};
  const auto cross = [](Point p, Point q) { return (p.x * q.y) - (p.y * q.x); };
  const double wx = cross(excess, bottom) / cross(right, bottom);
  const double wy = cross(right, excess) / cross(right, bottom);
  return {{(b.x * (1 + wx)) - a.x, (d.x * (1 + wy)) - a.x, a.x, (b.y * (1 + wx)) - a.y,
           (d.y * (1 + wy)) - a.y, a.y},
          wx,
          wy};
}

Projective Projective::after(const Projective& first) const {
  const Matrix3 a = matrix_of(*this);
  const Matrix3 b = matrix_of(first);
  Matrix3 product{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      for (int k = 0; k < 3; ++k) product[row][column] += a[row][k] * b[k][column];
    }
  }
  return map_of(product);
}

Projective Projective::inverse() const {
  const Matrix3 m = matrix_of(*this);
  const auto cofactor = [&](int row, int column) {
    const auto at = [&](int down, int across) {
      return m[(row + down) % 3][(column + across) % 3];
    };
    return (at(1, 1) * at(2, 2)) - (at(1, 2) * at(2, 1));
  };
  const double determinant =
      (m[0][0] * cofactor(0, 0)) + (m[0][1] * cofactor(0, 1)) + (m[0][2] * cofactor(0, 2));
  Matrix3 inverted{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      inverted[row][column] = cofactor(column, row) / determinant;
  }
  return map_of(inverted);
}

}  // namespace feedline::media
