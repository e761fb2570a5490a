#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "compat/dali/operators/families.h"
#include "compat/dali/operators/images.h"
#include "core/error.h"
#include "media/array/arithmetic.h"
#include "media/array/convert.h"
#include "media/array/kernels.h"

namespace feedline::compat::dali {
namespace {

using Matrix3 = std::array<std::array<double, 3>, 3>;

constexpr Matrix3 kIdentity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
constexpr Matrix3 kRgbToYiq = {
    {{0.299, 0.587, 0.114}, {0.596, -0.274, -0.321}, {0.211, -0.523, 0.311}}};

constexpr Matrix3 product(const Matrix3& a, const Matrix3& b) {
  Matrix3 result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      for (int k = 0; k < 3; ++k) result[row][column] += a[row][k] * b[k][column];
    }
  }
  return result;
}

constexpr Matrix3 inverse(const Matrix3& m) {
  const auto cofactor = [&](int row, int column) {
    return (m[(row + 1) % 3][(column + 1) % 3] * m[(row + 2) % 3][(column + 2) % 3]) -
           (m[(row + 1) % 3][(column + 2) % 3] * m[(row + 2) % 3][(column + 1) % 3]);
  };
  const double determinant =
      (m[0][0] * cofactor(0, 0)) + (m[0][1] * cofactor(0, 1)) + (m[0][2] * cofactor(0, 2));
  Matrix3 result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      result[column][row] = cofactor(row, column) / determinant;
  }
  return result;
}

Matrix3 hue_and_saturation(double degrees, double saturation) {
  const double cosine = saturation * std::cos(degrees * std::numbers::pi / 180);
  const double sine = saturation * std::sin(degrees * std::numbers::pi / 180);
  const Matrix3 turn = {{{1, 0, 0}, {0, cosine, sine}, {0, -sine, cosine}}};
  return product(inverse(kRgbToYiq), product(turn, kRgbToYiq));
}

/// Gives `scale * mix * pixel + offset` for each three values of the input.
void give_mixed(const Call& call, const Matrix3& mix, double scale, double offset) {
  media::kernels::ColorMatrix matrix;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      matrix[row][column] = static_cast<float>(scale * mix[row][column]);
    matrix[row][3] = static_cast<float>(offset);
  }
  const Tensor pixels = call.input();
  if (pixels.dtype() == DType::uint8 && call.output().feature().dtype == DType::uint8) {
    auto* out = reinterpret_cast<std::uint8_t*>(call.output().allocate(pixels.shape()).data());
    return media::kernels::transform_colors(pixels.span<std::uint8_t>(), matrix, out);
  }
  const Tensor floats = media::converted(pixels, DType::float32);
  Tensor result = Tensor::empty(DType::float32, pixels.shape());
  media::kernels::transform_colors(floats.span<float>(), matrix, result.span<float>().data());
  call.give(std::move(result));
}

/// The largest value of an integer type, and 1 for a float.
double full_range(DType dtype) {
  if (is_float(dtype)) return 1;
  return media::converted(media::filled(dtype, {}, INFINITY), DType::float64).item<double>();
}

double half_range(DType dtype) { return is_float(dtype) ? 0.5 : (full_range(dtype) + 1) / 2; }

/// The operators of one family share a formula, and each has some of its parameters.
class Factors {
 public:
  explicit Factors(const Parameters& parameters) {
    for (const Parameter& parameter : parameters) names_.push_back(parameter.name);
  }

  double read(const Arguments& arguments, const char* name, double neutral) const {
    const bool is_given = std::ranges::count(names_, name) > 0 && arguments.has(name);
    return is_given ? arguments.number(name) : neutral;
  }

 private:
  std::vector<std::string> names_;
};

Type recolored_type(const Site& site) {
  return {site.dtype_or(site.input().dtype), site.input().shape, site.input().layout};
}

void require_channels_last(const Type& input) {
  require(input.shape.rank() >= 3 && (input.layout.empty() || input.layout.back() == 'C'),
          "it needs an image whose channels come last");
}

Operator twist_operator(const char* name, const char* summary, const Parameters& parameters) {
  const auto bind = [factors = Factors(parameters)](const Site& site) -> Kernel {
    require_channels_last(site.input());
    const double center = is_float(site.input().dtype) ? 0.5 : 128;
    return {{recolored_type(site)}, [=](const Call& call) {
              const Shape shape = call.input().shape();
              if (shape[shape.rank() - 1] != 3)
                fail<DataError>("it needs 3 channels, and the shape is {}", to_string(shape));
              const double contrast = factors.read(call, "contrast", 1);
              const double gain =
                  factors.read(call, "brightness", 1) * factors.read(call, "value", 1);
              const Matrix3 mix = hue_and_saturation(factors.read(call, "hue", 0),
                                                     factors.read(call, "saturation", 1));
              give_mixed(call, mix, gain * contrast, gain * center * (1 - contrast));
            }};
  };
  return {name, summary, bind, parameters};
}

Operator level_operator(const char* name, const char* summary, const Parameters& parameters) {
  const auto bind = [factors = Factors(parameters)](const Site& site) -> Kernel {
    const Type output = recolored_type(site);
    const double range = full_range(output.dtype);
    const double middle = half_range(site.input().dtype);
    return {{output}, [=](const Call& call) {
              const double gain = factors.read(call, "brightness", 1);
              const double contrast = factors.read(call, "contrast", 1);
              const double scale = gain * contrast;
              const double offset =
                  (factors.read(call, "brightness_shift", 0) * range) +
                  (gain * factors.read(call, "contrast_center", middle) * (1 - contrast));
              if (call.input().shape().elements() % 3 == 0)
                return give_mixed(call, kIdentity, scale, offset);
              const Tensor scaled = media::combine(media::Binary::multiply, call.input(),
                                                   Tensor::scalar(scale), DType::float32);
              call.give(media::combine(media::Binary::add, scaled, Tensor::scalar(offset),
                                       DType::float32));
            }};
  };
  return {name, summary, bind, parameters + Parameters{output_type()}};
}

Kernel bind_color_space_conversion(const Site& site) {
  Type output = site.input();
  require_channels_last(output);
  require(output.dtype == DType::uint8, "it needs uint8 pixels");
  const ColorSpace from = color_space(site, "image_type");
  const ColorSpace to = color_space(site, "output_type");
  require(from != ColorSpace::any && to != ColorSpace::any, "ANY_DATA is no colour space");
  output.shape[output.shape.rank() - 1] = to == ColorSpace::gray ? 1 : 3;
  return {{output}, [=](const Call& call) { call.give(in_color_space(call.input(), from, to)); }};
}

}  // namespace

Operators color_operators() {
  const Parameter hue = number("hue", 0).per_sample();
  const Parameter saturation = number("saturation", 1).per_sample();
  const Parameter brightness = number("brightness", 1).per_sample();
  const Parameter shift = number("brightness_shift", 0).per_sample();
  const Parameter contrast = number("contrast", 1).per_sample();
  const Parameter center = number("contrast_center").per_sample();
  const Parameter image_type = word("image_type").tuning();
  return {
      twist_operator("color_twist", "Changes hue, saturation, contrast and brightness.",
                     {hue, saturation, contrast, brightness, output_type(), image_type}),
      twist_operator("hsv", "Changes hue, saturation and value.",
                     {hue, saturation, number("value", 1).per_sample(), output_type("uint8")}),
      twist_operator("hue", "Turns the hue, in degrees.", {hue, output_type(), image_type}),
      twist_operator("saturation", "Scales the saturation.",
                     {saturation, output_type(), image_type}),
      level_operator("brightness_contrast", "Changes contrast and brightness.",
                     {brightness, shift, contrast, center}),
      level_operator("brightness", "Scales and shifts the levels.", {brightness, shift}),
      level_operator("contrast", "Scales the levels about a centre.", {contrast, center}),
      {"color_space_conversion",
       "Converts between RGB, BGR, GRAY and YCbCr.",
       bind_color_space_conversion,
       {word("image_type").required(), word("output_type").required()}},
  };
}

}  // namespace feedline::compat::dali
