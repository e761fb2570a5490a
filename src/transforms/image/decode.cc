#include <array>

#include "transforms/image/op.h"

namespace feedline::image {
namespace {

class Decode final : public ImageOp {
 public:
  explicit Decode(const DecodeOptions& options) : options_(options) {
    if (options.shape) check_size("shape", *options.shape);
  }

  std::string describe() const override {
    static constexpr std::array kModes = {"rgb", "gray", "unchanged"};
    return fmt::format("decode(mode='{}'{}{}{}{})", kModes[static_cast<std::size_t>(options_.mode)],
                       options_.orient ? ", orient=True" : "", options_.exact ? ", exact=True" : "",
                       options_.allow_truncated ? ", allow_truncated=True" : "",
                       options_.shape ? ", shape=" + show(*options_.shape) : "");
  }

  Feature output(const Feature& input) const override {
    const bool is_clip = input.dtype == DType::bytes;
    require(input.shape.rank() == 1 && (is_clip || input.dtype == DType::uint8),
            "it needs a file's bytes, or a list of them, not {}", to_string(input));
    const bool unchanged = options_.mode == Mode::unchanged;
    const Shape frame = {kVariable, kVariable,
                         unchanged                    ? kVariable
                         : options_.mode == Mode::rgb ? 3
                                                      : 1};
    return with_size({unchanged ? DType::any : DType::uint8,
                      is_clip ? frame.with_front(input.shape[0]) : frame,
                      {},
                      layout_of(Layout::hwc, is_clip)},
                     options_.shape);
  }

  void edit(Canvas& canvas, Random /*random*/) const override {
    canvas.decode(options_);
    if (options_.shape && canvas.size() != *options_.shape) {
      fail<DataError>("the picture's shape is {}, but decode() declares {}: resize or crop instead",
                      show(canvas.size()), show(*options_.shape));
    }
  }

 private:
  DecodeOptions options_;
};

}  // namespace

OpPtr decode(const DecodeOptions& options) { return std::make_shared<Decode>(options); }

}  // namespace feedline::image
