#include "containers/array/tree.h"

#include <algorithm>
#include <unordered_set>

#include "containers/files/filters.h"
#include "core/error.h"

namespace feedline::arrays {
namespace {

constexpr std::size_t kDeepestGroup = 64;
constexpr std::int64_t kMostNodes = std::int64_t{1} << 16;

class ArrayNode final : public Node {
 public:
  explicit ArrayNode(ArrayPtr array) : array_(std::move(array)) {}

  ArrayPtr array() const override { return array_; }

 private:
  ArrayPtr array_;
};

class GroupNode final : public Node {
 public:
  GroupNode(std::vector<Member> members, Value::Map attributes)
      : members_(std::move(members)), attributes_(std::move(attributes)) {}

  std::vector<Member> members() const override { return members_; }
  Value::Map attributes() const override { return attributes_; }

 private:
  std::vector<Member> members_;
  Value::Map attributes_;
};

std::string below(const std::string& path, std::string_view name) {
  return path.empty() ? std::string(name) : fmt::format("{}/{}", path, name);
}

/// Takes the first name off a path.
std::string_view take_name(std::string_view& path) {
  const std::string_view name = path.substr(0, path.find('/'));
  path = without_outer_slashes(path.substr(name.size()));
  return name;
}

template <class Work>
auto at_path(const std::string& path, const Work& work) {
  return path.empty() ? work() : with_context([&] { return fmt::format("'{}'", path); }, work);
}

class ArraySearch {
 public:
  // NOLINTNEXTLINE(misc-no-recursion): at most kDeepestGroup deep.
  void add(const NodePtr& node, const std::string& path) {
    if (!node || (node->identity() != 0 && std::ranges::count(above_, node->identity()) > 0))
      return;
    if (++visited_ > kMostNodes || above_.size() > kDeepestGroup) {
      fail<DataError>("it has more than {} arrays and groups, or {} levels: give keys= or groups=",
                      kMostNodes, kDeepestGroup);
    }
    if (ArrayPtr array = at_path(path, [&] { return node->array(); })) {
      if (names_.insert(path).second)
        found_.push_back({path.empty() ? kLoneArray : path, std::move(array)});
      return;
    }
    above_.push_back(node->identity());
    for (const Member& member : at_path(path, [&] { return node->members(); })) {
      const std::string own = below(path, member.name);
      add(at_path(own, member.open), own);
    }
    above_.pop_back();
  }

  std::vector<NamedArray> take() { return std::move(found_); }

 private:
  std::vector<NamedArray> found_;
  std::unordered_set<std::string> names_;
  std::vector<std::uint64_t> above_;
  std::int64_t visited_ = 0;
};

}  // namespace

NodePtr Node::member(std::string_view name) const {
  const std::vector<Member> all = members();
  const auto found = std::ranges::find(all, name, &Member::name);
  return found != all.end() ? found->open() : nullptr;
}

NodePtr array_node(ArrayPtr array) { return std::make_shared<ArrayNode>(std::move(array)); }

NodePtr group_node(std::vector<Member> members, Value::Map attributes) {
  return std::make_shared<GroupNode>(std::move(members), std::move(attributes));
}

std::string_view without_outer_slashes(std::string_view key) {
  key.remove_prefix(std::min(key.find_first_not_of('/'), key.size()));
  return key.substr(0, key.find_last_not_of('/') + 1);
}

NodePtr find_node(NodePtr group, std::string_view path) {
  for (path = without_outer_slashes(path); group && !path.empty();) {
    const std::string_view rest = path;
    const std::string_view name = take_name(path);
    if (name == ".") continue;
    NodePtr next = group->member(name);
    // A format without groups may have slashes in its names.
    if (!next && !path.empty()) return group->member(rest);
    group = std::move(next);
  }
  return group;
}

std::vector<Member> match_nodes(const NodePtr& root, std::string_view pattern) {
  std::vector<Member> level = {{"", [root] { return root; }}};
  for (pattern = without_outer_slashes(pattern); !pattern.empty();) {
    const std::string glob(take_name(pattern));
    const NameFilter matches({glob}, true);
    for (const Member& parent : std::exchange(level, {})) {
      const NodePtr group = at_path(parent.name, parent.open);
      if (!group) continue;
      if (glob.find_first_of("*?[") == std::string::npos) {
        if (NodePtr node = group->member(glob))
          level.push_back({below(parent.name, glob), [node] { return node; }});
        continue;
      }
      for (Member& member : at_path(parent.name, [&] { return group->members(); })) {
        if (matches(member.name))
          level.push_back({below(parent.name, member.name), std::move(member.open)});
      }
    }
  }
  return level;
}

std::vector<NamedArray> find_arrays(const NodePtr& root, const std::vector<std::string>& keys) {
  ArraySearch search;
  if (keys.empty()) search.add(root, "");
  for (const std::string& key : keys) {
    const std::string path(without_outer_slashes(key));
    const NodePtr node = at_path(path, [&] { return find_node(root, path); });
    const bool is_root = !node && path == kLoneArray && root->array();
    search.add(is_root ? root : node, is_root ? "" : path);
  }
  return search.take();
}

}  // namespace feedline::arrays
