#pragma once

#include <feedline/image.h>
#include <feedline/slot.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "media/image/image.h"
#include "media/image/moves.h"
#include "media/image/resample.h"
#include "media/image/shared.h"

namespace feedline {
namespace media {
class GpuRender;
}

/// One sample's image or clip on its way through image ops. Decoding, crops, a resize, flips and
/// normalising are only noted, and then done together when pixels are needed: just the part of the
/// file that shows is decoded, and it is filtered once. A warp is noted too, and takes in the crops
/// and flips that follow it, and a bilinear enlargement on either side.
class ImagePlan final : public Pending {
 public:
  using Size = image::Size;
  using Pixels = media::Pixels;
  using Frames = std::vector<std::unique_ptr<media::Image>>;

  /// Pixels, or encoded bytes if `decode` comes next. `white` is as in its Feature.
  explicit ImagePlan(Tensor input, double white = 0);
  /// A clip, whose frames have one size.
  explicit ImagePlan(Frames frames) { load_clip(std::move(frames)); }
  /// An image that has channels.
  ImagePlan(std::unique_ptr<media::Image> image, double white);

  /// What `decode` shares with the sample's other views. Null if there are none.
  std::shared_ptr<media::SharedDecodes>& shared_decodes() { return shared_decodes_; }
  void set_white(double white) { white_ = white; }

  Size size() const;
  DType dtype() const { return header_.dtype; }
  /// With the channels last.
  Shape shape() const { return output_shape(is_clip_ ? Layout::thwc : Layout::hwc); }

  /// From now on, moves are added to `moves`, unless it is null.
  void record_moves(Moves* moves);
  /// Null unless they are being recorded.
  Moves* moves() const { return moves_; }
  /// For an op that moves pixels in `redraw`.
  void note(const Move& move);

  const Tensor& input() const { return input_; }
  void decode(const std::function<std::unique_ptr<media::Image>(media::Bytes)>& open_file,
              std::optional<bool> orient);
  /// In place of `decode`, for frames of one size that another op has made of the input.
  void load_clip(Frames frames);
  /// `rect` lies within the image.
  void crop(media::Rect rect);
  void resize(Size size, const media::Filter& filter);
  /// Resizes a region with fractional bounds, and may mirror it. Of each axis it takes `scaled`,
  /// `flipped`, `lead` and `trail`. Annotations cannot follow this.
  void resize(const media::Axis& rows, const media::Axis& columns, const media::Filter& filter);
  void flip_horizontally();
  void flip_vertically();
  /// `map` says where each point of an image of `size` lies in this one.
  void warp(const media::Projective& map, Size size, const media::Sampling& sampling);
  /// Puts the image's first pixel at (`top`, `left`) of a larger one, which is otherwise `fill`.
  void place(int top, int left, Size size, const image::Fill& fill);
  /// Only `write` may follow. `options` must outlive the plan.
  void normalize(const image::NormalizeOptions& options) { normalize_ = &options; }

  /// Lets `change` alter each frame in place. They are uint8, with 1 or 3 channels.
  void edit_colors(const std::function<void(const Pixels&)>& change);
  /// Replaces each frame by one of `size`, which `draw` fills.
  void redraw(Size size, const std::function<void(const Pixels& from, const Pixels& into)>& draw);
  /// Throws a DataError unless the pixels are uint8, with 1 or 3 channels.
  void require_color() const;

  void write(Slot& slot) override;

 private:
  struct Warp {
    media::Projective map;
    Size size;
    media::Sampling sampling;
  };

  // The axes as the user sees them.
  media::Axis& down() { return transposed_ ? columns_ : rows_; }
  media::Axis& across() { return transposed_ ? rows_ : columns_; }

  /// Starts afresh on `frames_`, with nothing noted.
  void reset();
  void turn_upright();
  /// Has the noted warp give an image of `size`, whose points lie in its last result by `map`.
  void extend_warp(const media::Projective& map, Size size);
  /// Takes a noted enlargement into the warp that was just noted.
  void absorb_enlargement();
  /// Does the noted warp, if there is one, on only the part of the image that shows.
  void finish_warp();
  Tensor new_frame(Size size) const;
  int reduction() const;
  /// Does what has been noted, and returns the frames, which nobody else can see.
  std::vector<Tensor> take_frames();
  void set_frames(std::vector<Tensor> frames);
  /// Whether nothing has been noted but, perhaps, a transposition.
  bool is_whole() const;
  /// These two leave a transposition undone.
  Tensor render_frame(media::Image& image) const;
  void render(media::Image& image, const media::Destination& out) const;
  /// Leaves the rendering of all frames to a GPU.
  media::GpuRender render_on_gpu(const Slot& slot, const media::Destination& out,
                                 std::ptrdiff_t frame_bytes) const;
  Shape output_shape(Layout layout) const;

  Tensor input_;
  double white_ = 0;
  std::shared_ptr<media::SharedDecodes> shared_decodes_;
  Frames frames_;
  media::Image::Header header_;
  bool is_clip_ = false;
  bool has_channel_axis_ = true;

  // In the stored image, which EXIF orientation may have `transposed_`.
  media::Axis rows_;
  media::Axis columns_;
  bool transposed_ = false;
  media::Filter filter_;
  /// It comes after all that.
  std::optional<Warp> warp_;
  const image::NormalizeOptions* normalize_ = nullptr;
  Moves* moves_ = nullptr;
};

/// A plan to which nothing can be added. A step that changes pixels in place has it written
/// straight to its own output.
class FinishedImage final : public Pending {
 public:
  explicit FinishedImage(std::shared_ptr<ImagePlan> plan) : plan_(std::move(plan)) {}

  void write(Slot& slot) override { plan_->write(slot); }

 private:
  std::shared_ptr<ImagePlan> plan_;
};

}  // namespace feedline
