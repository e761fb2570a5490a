#pragma once

#include <feedline/dataset.h>

#include <cstddef>
#include <string>
#include <vector>

namespace feedline {

/// A field that changes when an image moves: an annotation, or one that only loses rows.
struct Follower {
  std::string name;
  std::size_t position;
  /// With what the call has said or found out about it.
  Feature feature;
  /// `none` if only its rows change.
  Annotation kind;
  /// Of a mask.
  std::size_t height_axis = 0;
};

bool names_annotations(const MapOptions& options);

/// Whether `options` leave annotations of this kind behind.
bool leaves(const MapOptions& options, Annotation kind);

/// The fields that change when a map's ops give `image` this motion. The boxes that decide which
/// objects stay come first. Reads a few samples where the schema does not tell, and throws an
/// OptionError where they do not either.
std::vector<Follower> find_followers(const Dataset& dataset, const std::string& image,
                                     const MapOptions& options, Motion motion);

/// Throws an OptionError unless enough is known of the field to move it.
void require_movable(const Follower& field);

}  // namespace feedline
