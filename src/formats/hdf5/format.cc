#include <algorithm>
#include <array>

#include "containers/array/tree_reader.h"
#include "containers/shard_files.h"
#include "containers/tar.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/dataset.h"
#include "formats/hdf5/links.h"
#include "formats/registry/built_in.h"
#include "storage/path_guard.h"

namespace feedline::hdf5 {
namespace {

constexpr int kMostLinksFollowed = 16;

const std::initializer_list<std::string_view> kEndings = {".h5", ".hdf5", ".hdf", ".he5", ".h5ad",
                                                          ".nc", ".nc4",  ".nxs", ".mat"};

/// Where an object's header lies.
struct Target {
  FilePtr file;
  Address address;
};

/// Follows soft and external links. None for one that leads nowhere within its file.
// NOLINTNEXTLINE(misc-no-recursion): `links_left` bounds it.
std::optional<Target> follow(Target group, const Link& link, int& links_left) {
  if (link.address != kUndefined) return Target{group.file, link.address};
  if (links_left-- == 0) fail<DataError>("it leads through more than {} links", kMostLinksFollowed);
  if (!link.file.empty()) group.file = group.file->open_linked(link.file);
  if (!link.file.empty() || link.path.starts_with('/')) group.address = group.file->root();

  std::optional<Target> reached = std::move(group);
  for (std::string_view path = link.path; reached && !path.empty();) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (name.empty() || name == ".") continue;
    const std::vector<Link> links = read_links(Object(reached->file, reached->address));
    const auto next = std::ranges::find(links, name, &Link::name);
    reached = next != links.end() ? follow(*reached, *next, links_left) : std::nullopt;
  }
  if (!reached && !link.file.empty())
    fail<DataError>("{:.200} has no '{:.200}'", link.file, link.path);
  return reached;
}

class ObjectNode final : public arrays::Node {
 public:
  explicit ObjectNode(Object object) : object_(std::move(object)) {}

  /// Null for a named type.
  static arrays::NodePtr open(const Target& target) {
    Object object(target.file, target.address);
    if (is_group(object) || object.has(MessageType::layout))
      return std::make_shared<ObjectNode>(std::move(object));
    check(object.has(MessageType::datatype) && !object.has(MessageType::dataspace), "object header",
          target.address);
    return nullptr;
  }

  arrays::ArrayPtr array() const override {
    return is_group(object_) ? nullptr : open_dataset(object_);
  }
  Value::Map attributes() const override { return read_attributes(object_); }
  std::uint64_t identity() const override {
    return object_.file()->key("object", object_.address());
  }

  std::vector<arrays::Member> members() const override {
    std::vector<arrays::Member> all;
    for (const Link& link : read_links(object_)) {
      all.push_back({link.name, [group = Target{object_.file(), object_.address()}, link] {
                       int links_left = kMostLinksFollowed;
                       const std::optional<Target> target = follow(group, link, links_left);
                       return target ? open(*target) : nullptr;
                     }});
    }
    return all;
  }

 private:
  Object object_;
};

std::shared_ptr<const Reader> open_files(const OpenRequest& request) {
  const bool trusts_paths = request.options["trust_paths"].boolean();
  return arrays::make_tree_reader("hdf5", request, shard_files(request, kEndings),
                                  [trusts_paths](const FileSystemPtr& fs, const std::string& path) {
                                    const auto file =
                                        std::make_shared<const File>(fs, path, trusts_paths);
                                    arrays::NodePtr root = ObjectNode::open({file, file->root()});
                                    check(root != nullptr, "root group", file->root());
                                    return root;
                                  });
}

int claim_file(const Probe& probe) {
  const bool is_signed =
      std::ranges::any_of(std::array<std::size_t, 4>{0, 512, 1024, 2048}, [&](std::size_t at) {
        return at < probe.head.size() &&
               std::string_view(probe.head).substr(at).starts_with(kSignature);
      });
  // A tar's first member begins where a user block may end.
  if (is_signed && storage::is_tar_header(probe.head)) return claims::none;
  return probe.is_folder ? claims::none : claim_by_signature(is_signed, probe, {".h5", ".hdf5"});
}

}  // namespace
}  // namespace feedline::hdf5

namespace feedline {

Format hdf5_format() {
  return {
      .name = "hdf5",
      .summary =
          "HDF5, and so NetCDF-4 and MATLAB 7.3: a field for each dataset, named by its path.",
      .options = arrays::tree_options({storage::trust_paths_option()}),
      .open = hdf5::open_files,
      .claim = hdf5::claim_file,
      .other_names = {"h5", "netcdf"},
  };
}

}  // namespace feedline
