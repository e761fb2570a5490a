#pragma once

#include <feedline/dataset.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ops/annotations/followers.h"
#include "ops/annotations/orientation.h"

namespace feedline {

/// What one call of `map` does to the fields that follow its image. Immutable.
class Annotations {
 public:
  /// `ops` describes the call's ops, which give `image` this motion. Throws an OptionError if a
  /// field cannot follow them.
  Annotations(const Dataset& dataset, const std::string& image, const MapOptions& options,
              Motion motion, std::string ops);

  bool empty() const { return fields_.empty(); }
  /// For ops that look at the boxes, which are the first field. Throws an OptionError without any.
  void show_boxes_to_ops();
  bool are_boxes_read() const { return are_boxes_read_; }
  /// Leaves out the fields that the ops write themselves.
  void leave_to_ops(const Schema& fields);
  /// For annotations that only a later call has named.
  void forget_names() { are_named_ = false; }

  /// Changes the features in `schema` to what they are beside `image`.
  void declare(const Feature& image, Schema& schema) const;
  /// All that affects how they move.
  std::string describe() const;

  AnnotatedImage annotated_image(const Reader& reader, std::int64_t index,
                                 const Context& context) const;
  /// Whether moving any field takes this one: the boxes that decide which objects stay.
  bool decides_objects(std::size_t field) const { return field == 0 && drops_objects(); }
  /// Whether this is the mask whose size tells the orientation, where the files state no size.
  bool tells_orientation(std::size_t field) const {
    return motion_.orients && &fields_[field] == first_mask();
  }
  /// Throws an OptionError if the ops move pixels in a way that `field` cannot follow.
  void require_tracked(std::size_t field) const;
  /// Replaces those of `values` that are not null. There is one for each of `fields()`.
  void move(std::span<Tensor> values, Moves moves, const AnnotatedImage& stated) const;

  std::span<const Follower> fields() const { return fields_; }

 private:
  bool drops_objects() const { return fields_[0].kind == Annotation::boxes && motion_.crops; }
  void declare_left_behind(Schema& schema) const;
  const Follower* first_mask() const;
  OrientationClues clues(std::span<const Tensor> values, const AnnotatedImage& stated) const;
  Tensor moved(const Follower& field, const Tensor& value, const Moves& moves) const;

  std::string image_;
  MapOptions options_;
  Motion motion_;
  std::string ops_;
  bool are_named_;
  bool are_boxes_read_ = false;
  std::vector<Follower> fields_;
};

}  // namespace feedline
