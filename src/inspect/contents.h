#pragma once

#include <feedline/dataset.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace feedline::inspect {

enum class Kind : std::uint8_t { image, clip, volume, audio, array, text, bytes, missing };

std::string_view to_string(Kind kind);

/// What one field of a sample holds, decoded.
struct Content {
  Kind kind;
  /// An image is HWC, and a clip THWC, of which a video file gives only a part. A volume has three
  /// axes.
  Tensor value;
  /// Of the whole.
  Shape shape = value.shape();
  /// Of audio, if it is known.
  int rate = 0;
};

/// In the order of the schema.
using Contents = std::vector<Content>;

/// Finds out what a dataset's samples hold, from its schema and their bytes. Thread-safe.
class Decoder {
 public:
  /// `check` decodes images as they are stored, and videos to their end.
  enum class Purpose : std::uint8_t { check, show };

  Decoder(Dataset dataset, Purpose purpose);

  /// Fills `contents`, or returns what is wrong with the sample or its file.
  std::optional<std::string> read(std::int64_t index, Contents& contents) const;

 private:
  Content decode(std::int64_t index, std::size_t field, const Sample& sample) const;
  std::string source(std::int64_t index, std::size_t field) const;

  Dataset dataset_;
  Purpose purpose_;
  /// For each field, the kind of file that most of its values are.
  std::vector<std::optional<Kind>> usual_;
};

/// `count` of the numbers below `size`, or all of them, evenly apart.
std::vector<std::int64_t> spread(std::int64_t size, std::int64_t count);
/// The frames of a strip: up to six, from the first to the last.
std::vector<std::int64_t> first_to_last(std::int64_t frames);

bool is_mask(std::string_view field);
bool is_label(std::string_view field);

/// A dataset's class names, by label.
Value::List class_names(const Dataset& dataset);
/// Empty if the label has none.
std::string name_of_class(const Value::List& names, std::int64_t label);

/// The elements of an array; none for complex numbers and strings.
std::vector<double> numbers_in(const Tensor& array);
/// Of the finite values; the first is above the second if there are none.
std::pair<double, double> range_of(std::span<const double> values);

/// Applies one op outside of a dataset.
Tensor run_op(const OpPtr& op, const Tensor& input);

}  // namespace feedline::inspect
