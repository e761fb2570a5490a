// A format from outside the library, which registers itself when it is loaded. A file is "PTS1" and
// then pairs of float32.

#include <feedline/error.h>
#include <feedline/format.h>

namespace {

namespace fl = feedline;

constexpr std::int64_t kHeaderBytes = 4;
constexpr std::int64_t kPointBytes = 8;

/// It opens its file for each read, as a format with many files would.
class Points final : public fl::Reader {
 public:
  explicit Points(const fl::OpenRequest& request)
      : fs_(request.file_system),
        path_(request.paths.at(0)),
        first_(request.options["first_point"].integer()) {
    const std::unique_ptr<const fl::File> file = fs_->open(path_);
    if (file->head(kHeaderBytes) != "PTS1") throw fl::DataError(path_ + ": it holds no points");
    size_ = ((file->size() - kHeaderBytes) / kPointBytes) - first_;
  }

  std::int64_t size() const override { return size_; }
  const fl::Schema& schema() const override { return schema_; }

  void read(std::int64_t index, const fl::Context& /*context*/, fl::Row row) const override {
    if (row[0] == nullptr) return;
    fs_->open(path_)->read(kHeaderBytes + ((first_ + index) * kPointBytes), row[0]->allocate({2}));
  }

 private:
  fl::FileSystemPtr fs_;
  std::string path_;
  std::int64_t first_;
  std::int64_t size_ = 0;
  fl::Schema schema_ = {{"point", {fl::DType::float32, {2}}}};
};

[[gnu::constructor]] void register_points() {
  fl::register_format({
      .name = "points",
      .summary = "Points in a plane.",
      .options = {{"first_point", fl::OptionType::integer, 0, "Leaves out those before it."}},
      .open = [](const fl::OpenRequest& request) { return std::make_shared<Points>(request); },
      .claim =
          [](const fl::Probe& probe) {
            return probe.head.starts_with("PTS1") ? fl::claims::signature : fl::claims::none;
          },
  });
}

}  // namespace
