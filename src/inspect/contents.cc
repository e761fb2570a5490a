#include "inspect/contents.h"

#include <feedline/array.h>
#include <feedline/cuda.h>
#include <feedline/image.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/bytes.h"
#include "core/error.h"
#include "core/row.h"
#include "inspect/files.h"
#include "inspect/volume.h"

namespace feedline::inspect {
namespace {

constexpr std::int64_t kSamplesProbed = 24;
constexpr std::int64_t kStripFrames = 6;
constexpr std::int64_t kShortestSide = 5;

bool holds_files(const Feature& feature) {
  return feature.dtype == DType::bytes ||
         (feature.dtype == DType::uint8 && feature.shape == Feature::bytes().shape);
}

std::string_view first_file(const Tensor& value) {
  if (value.dtype() != DType::bytes) return as_text(value.bytes());
  return value.shape().elements() > 0 ? value.string(0) : "";
}

/// Raw bytes may start like a file by chance, and a broken file like nothing, so the field decides.
std::optional<Kind> usual_kind(const Dataset& field) {
  std::map<std::optional<Kind>, int> counts;
  int files = 0;
  for (const std::int64_t index : spread(field.size(), kSamplesProbed)) {
    try {
      const Tensor value = field[index].at(0).value;
      if (value.dtype() == DType::none) continue;
      const std::optional<Kind> kind = kind_of_file(first_file(value));
      ++counts[kind];
      files += kind ? 1 : -1;
    } catch (const DataError&) {
      continue;
    } catch (const IoError&) {
      continue;
    }
  }
  counts.erase(std::nullopt);
  if (counts.empty() || files < 0) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

bool has_annotations(const Schema& schema, const std::string& image) {
  return std::ranges::any_of(schema, [&](const Schema::Entry& field) {
    const Feature& feature = field.value;
    if (feature.image) return *feature.image == image;
    return feature.box_format != BoxFormat::none || feature.annotation != Annotation::none;
  });
}

/// Only `map` turns annotations upright with their photo, and checks the size that they state.
Dataset with_image_decoded(const Dataset& dataset, const std::string& image, bool as_stored) {
  const auto mode = as_stored ? image::Mode::unchanged : image::Mode::rgb;
  try {
    return dataset.map(image, {image::decode({.mode = mode})});
  } catch (const OptionError&) {
    return as_stored ? dataset : with_image_decoded(dataset, image, true);
  }
}

bool is_channels(std::int64_t extent) { return extent == 1 || extent == 3 || extent == 4; }

/// Where the schema names no layout, the extents may suggest one.
Layout guess_layout(const Shape& shape) {
  const auto has_sides = [&](std::size_t axis) {
    return std::min(shape[axis], shape[axis + 1]) >= kShortestSide;
  };
  if (shape.rank() == 2 && has_sides(0)) return Layout::hwc;
  if (shape.rank() == 3 && is_channels(shape[2]) && has_sides(0)) return Layout::hwc;
  if (shape.rank() == 3 && has_sides(1)) return is_channels(shape[0]) ? Layout::chw : Layout::thwc;
  if (shape.rank() == 4 && is_channels(shape[3]) && has_sides(1)) return Layout::thwc;
  if (shape.rank() == 4 && is_channels(shape[1]) && has_sides(2)) return Layout::tchw;
  if (shape.rank() == 4 && is_channels(shape[0]) && has_sides(2)) return Layout::cthw;
  return Layout::none;
}

Content pixels_or_array(const Tensor& value, Layout layout) {
  Shape shape = value.shape();
  if (const Tensor volume = layout == Layout::none ? as_volume(value) : Tensor())
    return {Kind::volume, volume, shape};
  if (layout == Layout::none) layout = guess_layout(shape);
  if (layout == Layout::none || shape.elements() == 0 || value.dtype() > DType::float64)
    return {Kind::array, value};
  if (layout == Layout::chw) return {Kind::image, run_op(array::transpose({1, 2, 0}), value)};
  if (layout == Layout::tchw) return {Kind::clip, run_op(array::transpose({0, 2, 3, 1}), value)};
  if (layout == Layout::cthw) return {Kind::clip, run_op(array::transpose({1, 2, 3, 0}), value)};
  if (shape.rank() < (layout == Layout::hwc ? 3 : 4)) shape.push_back(1);
  return {layout == Layout::hwc ? Kind::image : Kind::clip, value.reshaped(shape)};
}

Content interpret(const Tensor& value, const Schema::Entry& field, const Sample& sample) {
  const auto& [name, feature] = field;
  const std::size_t rank = value.shape().rank();
  if (value.dtype() == DType::text || value.dtype() == DType::json) return {Kind::text, value};
  if (value.dtype() == DType::none) return {Kind::missing, value};
  if (feature.per_object || feature.refers_to_objects || feature.sparse || is_mask(name) ||
      feature.box_format != BoxFormat::none || name == "keypoints") {
    return {Kind::array, value};
  }
  if ((feature.sample_rate == 0 && name != "audio") || rank < 1 || rank > 2)
    return pixels_or_array(value, feature.layout);
  const std::vector<double> stated =
      sample.contains("sample_rate") ? numbers_in(sample["sample_rate"]) : std::vector<double>();
  const bool is_stated = feature.sample_rate == 0 && stated.size() == 1 && stated[0] >= 1;
  return {Kind::audio, value, value.shape(),
          is_stated ? static_cast<int>(std::min(stated[0], 1e9)) : feature.sample_rate};
}

}  // namespace

std::string_view to_string(Kind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"image", "clip", "volume", "audio", "array", "text", "bytes", "missing"});
  return kNames[static_cast<std::size_t>(kind)];
}

Decoder::Decoder(Dataset dataset, Purpose purpose)
    : dataset_(std::move(dataset)), purpose_(purpose) {
  for (const auto& [name, feature] : dataset_.schema()) {
    std::optional<Kind>& usual = usual_.emplace_back();
    if (!holds_files(feature)) continue;
    // A tar's fields are named after their members' extensions.
    usual = kind_of_name(fmt::format(".{}", name));
    if (!usual) usual = usual_kind(dataset_.select({name}));
  }
  for (std::size_t field = 0; field < usual_.size(); ++field) {
    const std::string name = dataset_.schema().at(field).name;
    if (usual_[field] == Kind::image && !is_mask(name) && has_annotations(dataset_.schema(), name))
      dataset_ = with_image_decoded(dataset_, name, purpose_ == Purpose::check);
  }
}

std::optional<std::string> Decoder::read(std::int64_t index, Contents& contents) const try {
  Sample sample = dataset_[index];
  for (const std::string& name : sample.names()) sample.set(name, cuda::to_host(sample[name]));
  contents.clear();
  for (std::size_t field = 0; field < sample.size(); ++field) {
    with_context(
        [&] { return fmt::format("{}: field '{}'", source(index, field), sample.at(field).name); },
        [&] { contents.push_back(decode(index, field, sample)); });
  }
  return std::nullopt;
} catch (const DataError& error) {
  return error.what();
} catch (const IoError& error) {
  return error.what();
}

std::string Decoder::source(std::int64_t index, std::size_t field) const {
  return source_of(*dataset_.reader(), index, field);
}

Content Decoder::decode(std::int64_t index, std::size_t field, const Sample& sample) const {
  const Schema::Entry& entry = dataset_.schema().at(field);
  const Tensor& value = sample.at(field).value;
  if (!holds_files(entry.value) || value.dtype() == DType::none)
    return interpret(value, entry, sample);

  std::optional<Kind> expected = kind_of_name(source(index, field));
  if (!expected) expected = usual_[field];
  if (!expected) return {Kind::bytes, value};
  Kind kind = kind_of_file(first_file(value)).value_or(*expected);
  if (kind == Kind::clip && expected == Kind::audio) kind = Kind::audio;  // An M4A is an MP4.
  if (kind == Kind::array) return interpret(decode_array(value), entry, sample);
  if (kind == Kind::image) {
    const Tensor pixels = decode_images(value, purpose_ == Purpose::check || is_mask(entry.name));
    return {value.dtype() == DType::bytes ? Kind::clip : Kind::image, pixels};
  }
  const auto decode_one = [&](std::string_view file) {
    return kind == Kind::audio ? decode_audio(file)
                               : decode_video(file, purpose_ == Purpose::check);
  };
  for (std::int64_t i = 1; value.dtype() == DType::bytes && i < value.shape().elements(); ++i)
    decode_one(value.string(i));
  return decode_one(first_file(value));
}

std::vector<std::int64_t> spread(std::int64_t size, std::int64_t count) {
  std::vector<std::int64_t> numbers(std::min(size, count));
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = i * size / std::ssize(numbers);
  return numbers;
}

std::vector<std::int64_t> first_to_last(std::int64_t frames) {
  std::vector<std::int64_t> numbers = spread(frames - 1, kStripFrames - 1);
  numbers.push_back(frames - 1);
  return numbers;
}

bool is_mask(std::string_view field) { return field.find("mask") != std::string_view::npos; }

bool is_label(std::string_view field) {
  return field.ends_with("label") || field.ends_with("labels") || field == "cls";
}

Value::List class_names(const Dataset& dataset) {
  const Metadata metadata = dataset.metadata();
  const bool has_names = metadata.contains("classes") && metadata["classes"].is<Value::List>();
  return has_names ? metadata["classes"].list() : Value::List();
}

std::string name_of_class(const Value::List& names, std::int64_t label) {
  const bool is_named = label >= 0 && label < std::ssize(names) && names[label].is<std::string>();
  return is_named ? names[label].string() : "";
}

std::vector<double> numbers_in(const Tensor& array) {
  if (array.dtype() > DType::float64) return {};
  const Tensor converted = array.to(DType::float64);
  return {converted.span<double>().begin(), converted.span<double>().end()};
}

std::pair<double, double> range_of(std::span<const double> values) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  for (const double value : values) {
    if (std::isfinite(value)) range = {std::min(range.first, value), std::max(range.second, value)};
  }
  return range;
}

Tensor run_op(const OpPtr& op, const Tensor& input) {
  const Schema::Entry field = {"", op->output({input.dtype(), input.shape()})};
  Slot result(field);
  op->apply(input, Random(0), result);
  return result.take();
}

}  // namespace feedline::inspect
