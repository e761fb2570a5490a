#pragma once

#include <feedline/image.h>
#include <feedline/op_registry.h>

#include <vector>

// The types and the options that several image ops share.

namespace feedline::image {

/// One integer for a square, or (height, width).
Conversion<Size> conversion(Of<Size>);
/// (low, high), or one number for both.
Conversion<Range> conversion(Of<Range>);
/// One width, (left and right, top and bottom) or (left, top, right, bottom).
Conversion<Padding> conversion(Of<Padding>);
Conversion<Interpolation> conversion(Of<Interpolation>);
Conversion<Interpolations> conversion(Of<Interpolations>);
Conversion<PaddingMode> conversion(Of<PaddingMode>);

template <class Struct>
OpOption interpolation_option(Interpolations Struct::* member, const char* fallback = "bilinear") {
  return {"interpolation", member, fallback,
          "How a pixel is computed from those around it. From a list, one is drawn. Only resizes "
          "take \"lanczos\"."};
}

template <class Struct>
OpOption antialias_option(bool Struct::* member) {
  return {"antialias", member, true,
          "Averages all the pixels that a smaller image's pixel covers, as Pillow does. False "
          "gives torch's result without antialiasing."};
}

template <class Struct>
OpOption fill_option(Fill Struct::* member, const Value& fallback = 0) {
  return {"fill", member, fallback,
          "The value of new pixels: one for all channels, or one for each."};
}

template <class Struct>
OpOption padding_mode_option(PaddingMode Struct::* member) {
  return {
      "padding_mode", member, "constant",
      "\"constant\" uses `fill`, and \"edge\" repeats the outermost pixels. \"reflect\" mirrors "
      "the image without those, and \"symmetric\" with them."};
}

/// (low, high), or one number for minus and plus that.
Conversion<Range> angles();

template <class Struct>
OpOption center_option(std::vector<double> Struct::* member) {
  return {"center", member, Value(), "The (x, y) of the point that stays. By default, the centre."};
}

template <class Struct>
OpOption probability_option(double Struct::* member, double fallback) {
  return {"p", member, fallback, "The probability that it is applied to a sample."};
}

}  // namespace feedline::image
