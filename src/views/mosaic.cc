#include <algorithm>

#include "core/error.h"
#include "core/row.h"
#include "core/view.h"
#include "media/image/collage.h"
#include "ops/annotations/annotations.h"
#include "ops/annotations/inference.h"
#include "ops/annotations/join.h"
#include "ops/image/letterbox.h"
#include "ops/image/op.h"

namespace feedline {
namespace {

using image::Size;

/// What one read of a mosaic draws.
struct Arrangement {
  /// One, or four in reading order. The first in the list is the mosaic's own sample.
  std::vector<Reader::Part> samples;
  /// Where four tiles meet.
  int y = 0;
  int x = 0;

  /// It may reach beyond the canvas.
  media::Rect place(std::size_t number, Size tile, Size canvas) const {
    if (samples.size() == 1) {
      return {(canvas.height - tile.height) / 2, (canvas.width - tile.width) / 2, tile.height,
              tile.width};
    }
    return {number < 2 ? y - tile.height : y, number % 2 == 0 ? x - tile.width : x, tile.height,
            tile.width};
  }
};

/// Its base gives the tiles: decoded, and scaled to their size.
class Mosaic final : public View {
 public:
  Mosaic(const Dataset& tiles, MosaicOptions options)
      : View(tiles, true),
        options_(std::move(options)),
        image_(tiles.schema().position(options_.image)),
        annotations_(tiles, options_.image, {.mask_fill = options_.mask_fill},
                     {.moves = true, .crops = true}, "mosaic"),
        schema_(tiles.schema()),
        roles_(schema_.size(), Role::first) {
    const Feature image = with_size(schema_[options_.image], options_.size);
    schema_.set(options_.image, image);
    annotations_.declare(image, schema_);
    assign_roles();
    for (const std::string& name : image_fields(tiles, options_.image)) {
      require(name == options_.image || roles_[schema_.position(name)] != Role::first,
              "field '{}' is another image, and would not be put together: name it with masks= in "
              "a map before this, or select the other fields",
              name);
    }
  }

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return true; }
  std::string source(std::int64_t index) const override { return fmt::format("mosaic {}", index); }
  Location locate(std::int64_t index, std::size_t field, std::int64_t /*epoch*/) const override {
    return {this, index, field};
  }
  std::vector<Part> parts(std::int64_t index, const Context& context) const override {
    return arrange(index, context).samples;
  }

  void explain(Explanation& explanation, const Explanation::Demand& demand) const override {
    Explanation::Demand inner = demand;
    Explanation::Want& image = inner[options_.image];
    if (image.pending != &typeid(ImagePlan)) image = {&typeid(ImagePlan), explanation.new_group()};
    explanation.add_reader(base(), inner);
    explanation.add_line(fmt::format("{}: mosaic(({}, {}), p={})", options_.image,
                                     options_.size.height, options_.size.width, options_.p),
                         image.group);
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const Arrangement arrangement = arrange(index, context);
    std::vector<media::Tile> tiles(arrangement.samples.size());
    std::vector<Values> values(tiles.size());
    for (std::size_t number = 0; number < tiles.size(); ++number)
      values[number] = read_tile(arrangement, number, row, tiles[number]);
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr || field == image_) continue;
      with_context(
          [&] { return fmt::format("{}: field '{}'", source(index), schema_.at(field).name); },
          [&] { row[field]->set(joined(field, values, tiles)); });
    }
    if (row[image_] == nullptr) return;
    row[image_]->defer(std::make_shared<ImagePlan>(
        media::make_collage(options_.size, std::move(tiles), options_.fill),
        schema_.at(image_).value.white));
  }

 private:
  /// How a field is made of the tiles'.
  enum class Role : std::uint8_t { first, rows, references, mask };
  /// Of one tile, for each field. Those that are not needed are null.
  using Values = std::vector<Tensor>;

  void assign_roles() {
    for (const Follower& field : annotations_.fields()) {
      const bool is_map = field.kind == Annotation::mask && !field.feature.per_object;
      roles_[field.position] = is_map ? Role::mask : Role::rows;
      if (field.kind == Annotation::vertices) vertices_ = field.position;
    }
    for (std::size_t field = 0; field < roles_.size(); ++field) {
      auto [name, feature] = schema_.at(field);
      if (feature.per_object) roles_[field] = Role::rows;
      if (feature.refers_to_objects) roles_[field] = Role::references;
      if (feature.per_object && !objects_) objects_ = field;
      if (roles_[field] != Role::rows && roles_[field] != Role::references) continue;
      feature.shape[0] = kVariable;
      schema_.set(name, feature);
    }
    if (!annotations_.empty() && annotations_.decides_objects(0))
      objects_ = annotations_.fields()[0].position;
  }

  Arrangement arrange(std::int64_t index, const Context& context) const {
    Random random = context.random().fork_named("mosaic");
    const int count = random.chance(options_.p) ? 4 : 1;
    const auto in_middle_half = [&](int extent) {
      return std::clamp(static_cast<int>(extent * random.uniform(0.25, 0.75)), 1, extent - 1);
    };
    Arrangement drawn{
        {}, in_middle_half(options_.size.height), in_middle_half(options_.size.width)};
    for (int number = 0; number < count; ++number) {
      Context own = context;
      own.seed = random.bits();
      drawn.samples.push_back({&base(), number == 0 ? index : random.below(size()), own});
    }
    return drawn;
  }

  /// Leaves the image in `tile`, still undecoded, and moves the annotations to the canvas.
  Values read_tile(const Arrangement& arrangement, std::size_t number, Row wanted,
                   media::Tile& tile) const {
    const Part& sample = arrangement.samples[number];
    std::vector<Slot> slots(base().schema().begin(), base().schema().end());
    RowBuilder row(slots.size());
    for (std::size_t field = 0; field < slots.size(); ++field) {
      const bool is_wanted =
          wanted[field] != nullptr && (number == 0 || roles_[field] != Role::first);
      if (is_wanted || field == image_ || field == objects_ || field == vertices_)
        row[field] = &slots[field];
    }
    slots[image_].accept_pending(&typeid(ImagePlan));
    base().read(sample.index, sample.context, row.row());

    tile.source = source_of(base(), sample.index, image_, sample.context.pass_or_epoch());
    tile.image = slots[image_].take_pending<ImagePlan>();
    Values values(slots.size());
    for (std::size_t field = 0; field < slots.size(); ++field) {
      if (slots[field].is_filled()) values[field] = slots[field].take();
    }
    const Size size = tile.image->size();
    const media::Rect whole = arrangement.place(number, size, options_.size);
    tile.place = media::overlap(whole, media::Rect::of(options_.size));
    const auto [top, left, height, width] = tile.place;
    tile.image->crop({top - whole.top, left - whole.left, height, width});
    with_context(tile.source, [&] {
      move(values,
           {.decoding = std::nullopt,
            .start = size,
            .list = {{Move::Kind::shift, {height, width}, whole.top - top, whole.left - left},
                     {Move::Kind::shift, options_.size, top, left}}});
    });
    return values;
  }

  void move(Values& values, Moves moves) const {
    Values moving;
    for (const Follower& field : annotations_.fields()) moving.push_back(values[field.position]);
    annotations_.move(moving, std::move(moves), {});
    for (std::size_t i = 0; i < moving.size(); ++i)
      values[annotations_.fields()[i].position] = std::move(moving[i]);
  }

  Tensor joined(std::size_t field, std::span<const Values> values,
                std::span<const media::Tile> tiles) const {
    if (roles_[field] == Role::first) return values[0][field];
    if (roles_[field] == Role::mask) {
      const std::size_t axis =
          std::ranges::find(annotations_.fields(), field, &Follower::position)->height_axis;
      Tensor mask = values[0][field].clone();
      for (std::size_t tile = 1; tile < tiles.size(); ++tile)
        paste_mask(values[tile][field], mask, axis, tiles[tile].place);
      return mask;
    }
    std::vector<Tensor> rows;
    std::int64_t objects = 0;
    std::int64_t vertices = 0;
    for (const Values& own : values) {
      const bool refers = roles_[field] == Role::references;
      rows.push_back(refers ? shift_references(own[field], objects, vertices) : own[field]);
      if (objects_) objects += own[*objects_].shape()[0];
      if (vertices_) vertices += own[*vertices_].shape()[0];
    }
    return join_rows(rows);
  }

  MosaicOptions options_;
  std::size_t image_;
  Annotations annotations_;
  Schema schema_;
  std::vector<Role> roles_;
  /// The fields whose rows count the objects and the vertices.
  std::optional<std::size_t> objects_;
  std::optional<std::size_t> vertices_;
};

}  // namespace

Dataset Dataset::mosaic(const MosaicOptions& options) const {
  return with_context("mosaic", [&] {
    check_size("size", options.size);
    require(std::min(options.size.height, options.size.width) >= 2, "size must be at least 2");
    check_probability(options.p);
    check_fill(options.fill);
    require_on_host(schema(), "make the mosaic");
    Ops ops = {image::fit_into(options.tile_size.value_or(options.size))};
    if (schema()[options.image].shape.rank() == 1) ops.insert(ops.begin(), image::decode());
    const Dataset tiles = map(options.image, ops, {.mask_fill = options.mask_fill});
    const Feature& image = tiles.schema()[options.image];
    require(image.shape.rank() == 3, "it needs images of (H, W, C), not {}", to_string(image));
    return Dataset(std::make_shared<Mosaic>(tiles, options));
  });
}

}  // namespace feedline
