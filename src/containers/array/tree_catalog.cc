#include "containers/array/tree_catalog.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "storage/listing.h"
#include "storage/path.h"

namespace feedline::arrays {

TreeCatalog::TreeCatalog(const OpenRequest& request, std::vector<std::string> files, OpenTree open)
    : fs_(request.file_system),
      files_(std::move(files)),
      root_(storage::common_folder(files_)),
      open_(std::move(open)),
      has_groups_(!request.options["groups"].is_null()) {
  if (const Value& keys = request.options["keys"]; !keys.is_null()) {
    keys_ = keys.strings();
    require(!keys_.empty(), "keys must name at least one array");
  }
  if (has_groups_) find_groups(request.options["groups"].string());
}

void TreeCatalog::find_groups(const std::string& pattern) {
  std::vector<std::vector<Member>> found(files_.size());
  for_each(std::ssize(files_), [&](std::int64_t file) {
    found[file] =
        with_context(files_[file], [&] { return match_nodes(open_(fs_, files_[file]), pattern); });
    require(!found[file].empty(), "{}: nothing in it matches groups='{}'", files_[file], pattern);
  });
  for (std::int64_t file = 0; file < std::ssize(files_); ++file) {
    for (Member& member : std::exchange(found[file], {}))
      groups_.push_back({file, std::move(member)});
  }
}

void TreeCatalog::for_each(std::int64_t count,
                           const std::function<void(std::int64_t)>& work) const {
  Progress progress("Opening arrays", count);
  parallel_runs(count, storage::threads_for(files_[0]), progress, [&](auto begin, auto end) {
    for (auto entry = begin; entry < end; ++entry) work(entry);
    progress.advance(end - begin);
  });
}

const std::string& TreeCatalog::file(std::int64_t entry) const {
  return files_[has_groups_ ? groups_[entry].file : entry];
}

std::string TreeCatalog::source(std::int64_t entry) const {
  return has_groups_ ? fmt::format("{}: '{}'", file(entry), groups_[entry].member.name)
                     : file(entry);
}

std::string TreeCatalog::name(std::int64_t entry) const {
  std::string own = storage::relative_to(root_, file(entry));
  // So that x.nii.gz has the stem x.
  if (own.ends_with(".gz")) own = storage::without_extension(own);
  return has_groups_ ? fmt::format("{}/{}", own, groups_[entry].member.name) : own;
}

NodePtr TreeCatalog::node(std::int64_t entry) const {
  NodePtr found = has_groups_ ? groups_[entry].member.open() : open_(fs_, files_[entry]);
  if (!found) fail<DataError>("it is no group or array");
  return found;
}

std::vector<NamedArray> TreeCatalog::arrays(std::int64_t entry) const {
  return find_arrays(node(entry), keys_);
}

void TreeCatalog::require_keys(const Schema& schema) const {
  for (const std::string& key : keys_) {
    const std::string path(without_outer_slashes(key));
    const auto is_below = [&](const Schema::Entry& field) {
      return path.empty() || field.name == path || field.name.starts_with(path + '/');
    };
    if (std::ranges::any_of(schema, is_below)) continue;
    with_context(source(0), [&] {
      const std::string parent = path.substr(0, path.rfind('/') + 1);
      const NodePtr top = node(0);
      const NodePtr group = find_node(top, parent);
      std::vector<std::string> known;
      for (const Member& member : (group ? group : top)->members())
        known.push_back(group ? parent + member.name : member.name);
      detail::throw_unknown_name("array", path, known);
    });
  }
}

Value::Map TreeCatalog::attributes() const try {
  return open_(fs_, files_[0])->attributes();
} catch (const DataError&) {
  return {};  // The file fails when it is read, and may be skipped then.
}

}  // namespace feedline::arrays
