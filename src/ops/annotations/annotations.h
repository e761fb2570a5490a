#pragma once

#include <feedline/dataset.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/hash.h"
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
  /// For annotations that only a later call has named.
  void forget_names() { are_named_ = false; }

  /// Changes the features in `schema` to what they are beside `image`.
  void declare(const Feature& image, Schema& schema) const;
  void add_to(Hash& hash) const;

  AnnotatedImage annotated_image(const Reader& reader, std::int64_t index,
                                 const Context& context) const;
  /// Adds to `needed`, which is by position, the fields that moving those in it takes. False if it
  /// holds none of them.
  bool add_needs(std::vector<bool>& needed, const AnnotatedImage& stated) const;
  /// Replaces those of `values`, by position, that are not null.
  void move(std::span<Tensor> values, Moves trail, const AnnotatedImage& stated) const;

  std::span<const Follower> fields() const { return fields_; }

 private:
  bool drops_objects() const { return fields_[0].kind == Annotation::boxes && motion_.crops; }
  void declare_left_behind(Schema& schema) const;
  const Follower* first_mask() const;
  OrientationClues clues(std::span<const Tensor> values, const AnnotatedImage& stated) const;
  Tensor moved(const Follower& field, const Tensor& value, const Moves& trail) const;

  std::string image_;
  MapOptions options_;
  Motion motion_;
  std::string ops_;
  bool are_named_;
  std::vector<Follower> fields_;
};

}  // namespace feedline
