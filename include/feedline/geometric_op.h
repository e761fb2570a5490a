#pragma once

#include <feedline/export.h>
#include <feedline/image.h>
#include <feedline/op.h>

#include <optional>

namespace feedline::image {

/// One sample's image or clip, on which changes are noted and not yet made. They are fused with
/// those of the ops around, and boxes, masks and keypoints follow them. Each method works on what
/// the earlier ones have left, and throws an OptionError if the op's `motion` does not allow it.
class Editor {
 public:
  virtual Size size() const = 0;
  /// Keeps the `size` pixels whose corner is at `top` and `left`. Throws a DataError unless they
  /// lie within the image.
  virtual void crop(int top, int left, Size size) = 0;
  /// Scales to `size`, with antialiasing. Throws a DataError unless both sides are positive.
  virtual void resize(Size size, Interpolation interpolation) = 0;
  virtual void flip_horizontally() = 0;
  virtual void flip_vertically() = 0;

 protected:
  ~Editor() = default;
};

/// The base for an op of your own that crops, resizes or flips. It takes decoded pixels with the
/// channels last.
class FEEDLINE_API GeometricOp : public Op {
 public:
  /// Notes the changes for one sample. `image` is valid during the call. The op must draw from
  /// `random` alone, and then override `is_random`.
  virtual void edit(Editor& image, Random random) const = 0;

  /// Returns the size of all results, given that of all inputs. Either is none if it differs
  /// between samples, which is the default. Only fields of one size are stacked in a batch.
  virtual std::optional<Size> output_size(std::optional<Size> input) const;

  /// By default the op may crop, resize and flip. One that never flips should say so, or keypoints
  /// need `flip_pairs`.
  Motion motion(const Feature& input) const override;

  Feature output(const Feature& input) const final;
  void apply(const Tensor& input, Random random, Slot& output) const final;
  StepPtr step(const OpSite& site) const final;
};

}  // namespace feedline::image
