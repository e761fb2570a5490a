#pragma once

#include "compat/mxnet/parameters.h"
#include "media/image/plan.h"

namespace feedline::compat::mxnet {

/// OpenCV's interpolations, as inter_method picks them.
class Resizer {
 public:
  explicit Resizer(const Parameters& parameters);

  void resize(ImagePlan& plan, image::Size size, Random& random) const;

  /// A warp has no Lanczos filter.
  bool can_warp() const { return method_ != Method::lanczos; }
  image::Interpolation for_warp(image::Size from, image::Size to, Random& random) const;

 private:
  enum class Method : std::uint8_t { nearest, bilinear, bicubic, area, lanczos, automatic, any };

  Method pick(image::Size from, image::Size to, Random& random) const;

  Method method_;
};

}  // namespace feedline::compat::mxnet
