#include "formats/zarr/node.h"

#include <algorithm>
#include <set>

#include "formats/zarr/array.h"
#include "formats/zarr/document.h"
#include "storage/listing.h"

namespace feedline::zarr {
namespace {

using arrays::Member;
using arrays::NodePtr;

constexpr const char* kLabels = "labels";

/// An array or a group. An OME-Zarr image counts as the array of one level. If it has labels, it is
/// a group of that array and of those.
class ZarrNode final : public arrays::Node, public std::enable_shared_from_this<ZarrNode> {
 public:
  using Ptr = std::shared_ptr<const ZarrNode>;

  /// Null if there is none at `prefix`. Without a parent, it may be of either version.
  static Ptr open(const StorePtr& store, const std::string& prefix, const NodeOptions& options,
                  Ptr parent) {
    for (const char* name : kMetadataNames) {
      const bool is_version_3 = name[0] != '.';
      if (parent && parent->is_version_3() != is_version_3) continue;
      if (std::optional<Value> document = read_document(*store, prefix + name)) {
        return std::make_shared<ZarrNode>(ArrayPlace{store, prefix, prefix + name, options.opening},
                                          std::move(*document), options, std::move(parent));
      }
    }
    return nullptr;
  }

  ZarrNode(ArrayPlace place, Value document, const NodeOptions& options, Ptr parent)
      : place_(std::move(place)),
        document_(std::move(document)),
        options_(options),
        parent_(std::move(parent)) {
    const Value& type = part_of(document_, {"node_type"});
    if (is_version_3() &&
        (part_of(document_, {"zarr_format"}) != 3 || (type != "array" && type != "group")))
      fail<DataError>("{}: it describes no array or group of Zarr 3", place_.document);
    is_array_ = is_version_3() ? type == "array" : place_.document.ends_with(".zarray");
    if (is_array_) return;
    attributes_ = attributes();
    has_labels_ = is_image() && child(kLabels) != nullptr;
  }

  arrays::ArrayPtr array() const override {
    if (is_image() && !has_labels_) return level()->array();
    if (!is_array_) return nullptr;
    return open_array(place_, interpreting(place_.document, [&] {
                        return is_version_3() ? parse_version_3(document_)
                                              : parse_version_2(document_);
                      }));
  }

  std::vector<Member> members() const override {
    std::vector<Member> all;
    for (const std::string& name : is_array_ ? std::vector<std::string>() : names())
      all.push_back({name, [self = shared_from_this(), name] { return self->member(name); }});
    return all;
  }

  NodePtr member(std::string_view name) const override {
    if (is_array_) return nullptr;
    return is_image() && name == arrays::kLoneArray ? level() : child(name);
  }

  Value::Map attributes() const override {
    const Value found = is_version_3()
                            ? part_of(document_, {"attributes"})
                            : read_document(store(), place_.prefix + ".zattrs").value_or(Value());
    return found.is<Value::Map>() ? found.map() : Value::Map();
  }

 private:
  const Store& store() const { return *place_.store; }
  bool is_version_3() const { return place_.document.ends_with("zarr.json"); }

  /// From version 0.5 on, they have a map of their own.
  const Value& ome(std::string_view name) const {
    const Value& nested = part_of(attributes_, {"ome", name});
    return nested.is_null() ? part_of(attributes_, {name}) : nested;
  }
  bool is_image() const {
    return ome("multiscales").is<Value::List>() && !ome("multiscales").list().empty();
  }

  Ptr child(std::string_view path) const {
    const std::string inner = fmt::format("/{}/", path);
    if (path.empty() || path.starts_with('/') || inner.find("/../") != std::string::npos ||
        inner.find("://") != std::string::npos || inner.find('\0') != std::string::npos)
      fail<DataError>("'{:.200}' leads out of its group", path);
    return open(place_.store, place_.prefix + inner.substr(1), options_, weak_from_this().lock());
  }

  Ptr level() const {
    const auto [count, path] = interpreting(place_.document, [&] {
      const Value::List& levels = part_of(ome("multiscales").list()[0], {"datasets"}).list();
      const bool has_it = options_.level < std::ssize(levels);
      return std::pair(levels.size(),
                       has_it ? part_of(levels[options_.level], {"path"}).string() : "");
    });
    if (std::cmp_greater_equal(options_.level, count))
      fail<DataError>("the image has no level {}, but only {}", options_.level, count);
    Ptr found = child(path);
    if (!found || !found->is_array_) fail<DataError>("the image lacks its level '{:.200}'", path);
    return found;
  }

  std::vector<std::string> names() const {
    if (is_image()) {
      if (has_labels_) return {arrays::kLoneArray, kLabels};
      return {arrays::kLoneArray};
    }
    if (std::optional<std::vector<std::string>> listed = store().folders(place_.prefix)) {
      std::erase_if(*listed, storage::is_hidden);
      return *listed;
    }
    if (ome(kLabels).is<Value::List>())
      return interpreting(place_.document, [&] { return ome(kLabels).strings(); });
    return consolidated_names(place_.prefix);
  }

  /// The members of the group at `prefix`, as this group or one above it has noted them.
  // NOLINTNEXTLINE(misc-no-recursion): once for each group above.
  std::vector<std::string> consolidated_names(const std::string& prefix) const {
    const Value all = is_version_3() ? part_of(document_, {"consolidated_metadata"})
                      : parent_      ? Value()
                                     : read_document(store(), ".zmetadata").value_or(Value());
    const Value& paths = part_of(all, {"metadata"});
    if (!paths.is<Value::Map>() || (parent_ && paths.map().empty())) {
      require(parent_ != nullptr,
              "HTTP cannot list a group, and this one has no consolidated metadata: name its "
              "arrays with keys=");
      return parent_->consolidated_names(prefix);
    }
    const std::string_view own = std::string_view(prefix).substr(place_.prefix.size());
    std::set<std::string> names;
    for (const auto& [path, ignored] : paths.map()) {
      if (!path.starts_with(own)) continue;
      const std::string_view name = storage::top_folder(std::string_view(path).substr(own.size()));
      if (!name.empty() && !storage::is_hidden(name)) names.emplace(name);
    }
    return {names.begin(), names.end()};
  }

  ArrayPlace place_;
  Value document_;
  NodeOptions options_;
  Ptr parent_;
  bool is_array_ = false;
  /// Of a group.
  Value attributes_;
  bool has_labels_ = false;
};

}  // namespace

NodePtr open_root(const StorePtr& store, const NodeOptions& options) {
  NodePtr root = ZarrNode::open(store, "", options, nullptr);
  if (!root) fail<DataError>("not a Zarr: it has no zarr.json, .zarray or .zgroup");
  return root;
}

}  // namespace feedline::zarr
