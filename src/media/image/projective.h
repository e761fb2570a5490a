#pragma once

#include <array>

namespace feedline::media {

/// Pixels' centres are at halves.
struct Point {
  double x;
  double y;
};

/// Where a point of the output lies in the source.
struct Affine {
  double xx = 1;
  double xy = 0;
  double x0 = 0;
  double yx = 0;
  double yy = 1;
  double y0 = 0;
};

/// An affine map, divided by each point's depth.
struct Projective {
  /// Takes the corners of the unit square to `corners`, which go round from (0, 0) by (1, 0).
  static Projective from_square(const std::array<Point, 4>& corners);

  bool is_affine() const { return wx == 0 && wy == 0 && w0 == 1; }
  double depth(Point point) const { return (wx * point.x) + (wy * point.y) + w0; }
  Point operator()(Point point) const {
    const Point flat{(affine.xx * point.x) + (affine.xy * point.y) + affine.x0,
                     (affine.yx * point.x) + (affine.yy * point.y) + affine.y0};
    return is_affine() ? flat : Point{flat.x / depth(point), flat.y / depth(point)};
  }

  /// The map that applies `first`, and then this one.
  Projective after(const Projective& first) const;
  Projective inverse() const;

  Affine affine{};
  double wx = 0;
  double wy = 0;
  double w0 = 1;
};

inline Projective shift_by(double x, double y) { return {{.x0 = x, .y0 = y}}; }
inline Projective scale_by(double x, double y) { return {{.xx = x, .yy = y}}; }

}  // namespace feedline::media
