#pragma once

#include <feedline/dataset.h>

#include <cstdint>
#include <span>
#include <vector>

#include "core/hash.h"
#include "core/row.h"
#include "transforms/image/trail.h"

namespace feedline {

bool moves_annotations(const MapOptions& options);

/// The fields that change when a picture moves. Immutable.
class Annotations {
 public:
  /// Throws an OptionError if a field cannot be what `options` calls it.
  Annotations(const Schema& schema, std::size_t picture, MapOptions options);

  /// Changes their features in `schema` to what they are beside `picture`.
  void declare(const Feature& picture, Schema& schema) const;
  void add_to(Hash& hash) const;

  bool any_wanted(Row row) const;
  /// Points `row` at new slots for those that it wants, and for the boxes.
  std::vector<Slot> intercept(const Schema& schema, RowBuilder& row) const;
  /// From the intercepted `inputs` to the wanted slots of `row`.
  void move(std::span<const Slot> inputs, const Trail& trail, Row row) const;

 private:
  enum class Role : std::uint8_t { boxes, vertices, mask, keypoints, other };

  struct Field {
    std::string name;
    std::size_t position;
    Role role;
    Feature feature;
    std::size_t height_axis = 0;
  };

  void add(const Schema& schema, const std::string& name, Role role);
  bool has_boxes() const { return !options_.boxes.empty(); }
  Tensor moved(const Field& field, const Tensor& value, const Trail& trail) const;

  MapOptions options_;
  /// The boxes come first.
  std::vector<Field> fields_;
};

}  // namespace feedline
