#include <cmath>

#include "compat/dali/operators/boxes.h"
#include "compat/dali/operators/families.h"
#include "core/error.h"
#include "media/array/convert.h"

namespace feedline::compat::dali {
namespace {

Kernel bind_bb_flip(const Site& site) {
  require_boxes(site.input());
  return {{site.input()}, [](const Call& call) {
            const bool has_corners = call.flag("ltrb");
            std::vector<Box> boxes = read_boxes(call.input(), has_corners);
            for (std::size_t axis = 0; axis < 2; ++axis) {
              if (!call.flag(axis == 0 ? "horizontal" : "vertical")) continue;
              for (Box& box : boxes)
                box.low[axis] = 1 - std::exchange(box.high[axis], 1 - box.low[axis]);
            }
            call.give(write_boxes(boxes, has_corners).reshaped(call.input().shape()));
          }};
}

/// Matches boxes to the anchors of a single-shot detector.
class BoxEncoder {
 public:
  explicit BoxEncoder(const Site& site)
      : anchors_(read_boxes(media::vector_of(site.numbers("anchors"), DType::float32), true)),
        criteria_(static_cast<float>(site.number("criteria"))),
        gives_offsets_(site.flag("offset")),
        means_(site.numbers("means", 4)),
        deviations_(site.numbers("stds", 4)) {
    require(!anchors_.empty(), "there are no anchors");
    require(criteria_ >= 0 && criteria_ <= 1, "criteria must be from 0 to 1");
    require(!means_.empty() && !deviations_.empty() && std::ranges::count(deviations_, 0) == 0,
            "means and stds need 4 numbers, and stds no 0");
  }

  std::int64_t size() const { return std::ssize(anchors_); }

  void encode(const Call& call) const {
    const std::vector<Box> boxes = read_boxes(call.input(0), true);
    require_label_rows(call.input(1).reshaped({call.input(1).shape().elements()}), boxes.size());
    const Tensor labels = media::converted(call.input(1), DType::int32);
    const std::vector<std::int32_t> matches = match(boxes);

    Tensor rows = Tensor::empty(DType::float32, {size(), 4});
    Tensor classes = Tensor::empty(DType::int32, {size()});
    float* row = rows.span<float>().data();
    std::int32_t* label = classes.span<std::int32_t>().data();
    for (std::size_t i = 0; i < anchors_.size(); ++i, row += 4) {
      const bool is_matched = matches[i] >= 0;
      label[i] = is_matched ? labels.span<std::int32_t>()[matches[i]] : 0;
      const Box& box = is_matched ? boxes[matches[i]] : anchors_[i];
      std::ranges::copy(!gives_offsets_ ? center_and_size(box)
                        : is_matched    ? offsets(box, anchors_[i])
                                        : std::array<float, 4>(),
                        row);
    }
    call.give(std::move(rows), 0);
    call.give(std::move(classes), 1);
  }

 private:
  static std::array<float, 4> center_and_size(const Box& box) {
    return {box.center(0), box.center(1), box.side(0), box.side(1)};
  }

  std::array<float, 4> offsets(const Box& box, const Box& anchor) const {
    std::array<float, 4> result{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      result[axis] = (box.center(axis) - anchor.center(axis)) / anchor.side(axis);
      result[axis + 2] = std::log(box.side(axis) / anchor.side(axis));
    }
    for (std::size_t i = 0; i < 4; ++i)
      result[i] = static_cast<float>((result[i] - means_[i]) / deviations_[i]);
    return result;
  }

  /// The box of each anchor, or -1. Among equals, the later box or anchor wins.
  std::vector<std::int32_t> match(const std::vector<Box>& boxes) const {
    std::vector<std::int32_t> matches(anchors_.size(), -1);
    std::vector<float> best(anchors_.size(), std::nextafter(criteria_, 2.0F));
    std::vector<float> overlaps(anchors_.size());
    for (std::int32_t box = 0; box < std::ssize(boxes); ++box) {
      std::ranges::transform(anchors_, overlaps.begin(), [own = boxes[box]](const Box& anchor) {
        return own.intersection_over_union(anchor);
      });
      // A box takes its best anchor, however little they overlap.
      *std::max_element(overlaps.rbegin(), overlaps.rend()) = 2;
      for (std::size_t i = 0; i < anchors_.size(); ++i) {
        matches[i] = overlaps[i] >= best[i] ? box : matches[i];
        best[i] = std::max(best[i], overlaps[i]);
      }
    }
    return matches;
  }

  std::vector<Box> anchors_;
  float criteria_;
  bool gives_offsets_;
  Numbers means_;
  Numbers deviations_;
};

Kernel bind_box_encoder(const Site& site) {
  require_boxes(site.input());
  const auto encoder = std::make_shared<BoxEncoder>(site);
  return {{{DType::float32, {encoder->size(), 4}}, {DType::int32, {encoder->size()}}},
          [=](const Call& call) { encoder->encode(call); }};
}

}  // namespace

Operators box_operators() {
  return {
      {"bb_flip",
       "Mirrors boxes that are given as fractions.",
       bind_bb_flip,
       {integer("horizontal", 1).per_sample(), integer("vertical", 0).per_sample(), flag("ltrb")}},
      {.name = "box_encoder",
       .summary = "Gives a box and a label for each anchor.",
       .bind = bind_box_encoder,
       // The scale cancels out of every offset.
       .parameters = {numbers("anchors").required(), number("criteria", 0.5), flag("offset"),
                      numbers("means", {0}), numbers("stds", {1}), number("scale").tuning()},
       .inputs = {2},
       .count_outputs = [](const Arguments&, std::size_t) -> std::size_t { return 2; }},
  };
}

}  // namespace feedline::compat::dali
