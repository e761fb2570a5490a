#include <algorithm>
#include <array>
#include <cmath>

#include "compat/dali/operators/draws.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/convert.h"
#include "media/array/kernels.h"

// Stored checkpoints depend on the exact draws of these operators.
namespace feedline::compat::dali {
namespace {

using Draw = Tensor (*)(Call&, const Shape&);

template <class T, class Generate>
Tensor generated(const Shape& shape, const Generate& generate) {
  Tensor values = Tensor::empty(dtype_of<T>(), shape);
  std::ranges::generate(values.span<T>(), generate);
  return values;
}

Tensor draw_coins(Call& call, const Shape& shape) {
  const double probability = call.number("probability");
  require(probability >= 0 && probability <= 1, "probability must be from 0 to 1, got {}",
          probability);
  return generated<std::uint8_t>(shape, [&] { return call.random.chance(probability); });
}

Tensor draw_uniform(Call& call, const Shape& shape) {
  if (call.has("values")) {
    const Numbers values = call.numbers("values");
    require(!values.empty() && !call.has("range"), "give some values, or a range");
    return generated<double>(shape, [&] { return values[call.random.below(std::ssize(values))]; });
  }
  const Numbers range = call.numbers("range");
  require(range.size() == 2 && range[0] <= range[1], "range must be two numbers, lowest first");
  // Rounding to float32 must not reach the end.
  const double last =
      call.output().feature().dtype == DType::float32
          ? std::nextafter(static_cast<float>(range[1]), static_cast<float>(range[0]))
          : range[1];
  return generated<double>(shape,
                           [&] { return std::min(call.random.uniform(range[0], range[1]), last); });
}

Tensor draw_normal(Call& call, const Shape& shape) {
  const auto mean = static_cast<float>(call.number("mean"));
  const auto deviation = static_cast<float>(call.number("stddev"));
  require(deviation >= 0, "stddev must not be negative");
  Tensor result = Tensor::empty(DType::float32, shape);
  const std::span<float> values = result.span<float>();
  constexpr std::size_t kPiece = 512;
  std::array<std::uint32_t, kPiece> words;
  std::array<float, kPiece> draws;
  for (std::size_t done = 0; done < values.size(); done += kPiece) {
    const std::size_t count = std::min(kPiece, values.size() - done);
    for (std::size_t i = 0; i < count; i += 2) {
      const std::uint64_t bits = call.random.bits();
      words[i] = static_cast<std::uint32_t>(bits);
      words[i + 1] = static_cast<std::uint32_t>(bits >> 32);
    }
    media::kernels::normal_from_bits({words.data(), count + (count % 2)}, mean, deviation,
                                     draws.data());
    std::copy_n(draws.begin(), count, &values[done]);
  }
  return result;
}

/// The shape that is drawn: that of input `like` if there is one, or else the argument's.
Shape known_draw_shape(const Site& site, std::size_t like) {
  require(site.inputs.size() <= like || !site.has("shape"), "give shape or an input, not both");
  return site.inputs.size() > like ? site.input(like).shape : shape_from(site.numbers("shape"));
}

Shape draw_shape(const Call& call, std::size_t like) {
  return call.input_count() > like ? call.input(like).shape() : shape_from(call.numbers("shape"));
}

Operator random_operator(const char* name, const char* summary, Draw draw, DType dtype,
                         const Parameters& parameters) {
  const auto bind = [=](const Site& site) -> Kernel {
    const Type output{site.dtype_or(dtype), known_draw_shape(site, 0),
                      site.inputs.empty() ? "" : site.input().layout};
    return {{output}, [=](Call& call) { call.give(draw(call, draw_shape(call, 0))); }};
  };
  return {name,   summary,
          bind,   parameters + Parameters{integers("shape").per_sample(), output_type()},
          {0, 1}, true};
}

Shape joined(Shape outer, const Shape& inner) {
  for (const std::int64_t extent : inner) outer.push_back(extent);
  return outer;
}

void draw_choices(Call& call) {
  const Tensor choices = call.input();
  const bool is_count = choices.shape().rank() == 0;
  const std::int64_t count =
      is_count ? media::converted(choices, DType::int64).item<std::int64_t>() : choices.shape()[0];
  if (count <= 0) fail<DataError>("there is nothing to choose from");
  const Numbers weights = call.numbers("p");
  require(!call.has("p") || std::ssize(weights) == count, "p must have {} numbers", count);
  const auto draw = [&] {
    return weights.empty() ? call.random.below(count) : draw_weighted(weights, call.random);
  };
  const Shape shape = draw_shape(call, 1);
  if (is_count) return call.give(generated<std::int64_t>(shape, draw));
  std::byte* out = call.output().allocate(joined(shape, choices.shape().without_front())).data();
  for (std::int64_t i = 0; i < shape.elements(); ++i)
    out = std::ranges::copy(choices.row(draw()).bytes(), out).out;
}

Kernel bind_choice(const Site& site) {
  const Type& choices = site.input();
  const Shape each = choices.shape.rank() > 0 ? choices.shape.without_front() : Shape();
  return {{{choices.dtype, joined(known_draw_shape(site, 1), each)}}, draw_choices};
}

}  // namespace

Operators random_operators() {
  return {
      random_operator("random.coin_flip", "Draws 1 with a probability, and otherwise 0.",
                      draw_coins, DType::int32, {number("probability", 0.5).per_sample()}),
      random_operator("random.uniform", "Draws from a range, or one of some values.", draw_uniform,
                      DType::float32,
                      {numbers("range", {-1, 1}).per_sample(), numbers("values").per_sample()}),
      random_operator("random.normal", "Draws from a normal distribution.", draw_normal,
                      DType::float32,
                      {number("mean", 0).per_sample(), number("stddev", 1).per_sample()}),
      {"random.choice",
       "Draws rows of the input, or numbers below it.",
       bind_choice,
       {numbers("p").per_sample(), integers("shape").per_sample()},
       {1, 2},
       true},
  };
}

}  // namespace feedline::compat::dali
