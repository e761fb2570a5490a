#pragma once

#include <feedline/export.h>
#include <feedline/op.h>

#include <cstdint>
#include <string>

/// Ops on whole batches.
///
/// Each function returns a new op for `LoaderOptions::batch_ops`, or throws an OptionError if an
/// option is out of range. An op is immutable, and any number of loaders may share it.
namespace feedline::batch {

struct MixupOptions {
  /// The parameters of the beta distributions for blending, and for swapping a rectangle. 0 turns
  /// one of the two off.
  double alpha = 0;
  double cutmix_alpha = 0;
  std::int64_t num_classes = 0;
  /// The probability that a batch is mixed, and that of the rectangle if both are on.
  double p = 1;
  double switch_p = 0.5;
  /// The share of each label that is spread over all classes.
  double smoothing = 0;
  std::string image = "image";
  std::string label = "label";
};
/// Mixes the first valid row with the last, the second with the last but one, and so on, by one
/// draw for the batch, as timm does. `image` must be stacked floats or uint8. `label` is one
/// integer, and becomes a float32 probability for each class, also in the rows that are not valid.
FEEDLINE_API OpPtr mixup(const MixupOptions& options);

/// Joins a batch's vectors of tokens into one row, and adds "position_ids", "seq_idx",
/// "cu_seq_lens_q", "cu_seq_lens_k", "max_length_q" and "max_length_k". A document is a run of
/// equal "segment_ids", or without that field a row. "labels" becomes -100 at each document's
/// start, and in rows that are not valid.
FEEDLINE_API OpPtr flatten();

}  // namespace feedline::batch
