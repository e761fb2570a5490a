#include "storage/remote/hub_lookup.h"

#include <algorithm>
#include <set>

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"
#include "storage/path.h"
#include "storage/remote/refusal.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

/// Collects the entries of a folder's tree.
class TreeBuilder {
 public:
  TreeBuilder(Client& client, const std::string& folder) : client_(client), folder_(folder) {}

  void add(const Value::Map& entry) {
    const std::string& name = entry["path"].string();
    const std::string url = fmt::format("{}/{}", origin_of(folder_), name);
    const bool climbs = ('/' + name + '/').find("/../") != std::string::npos;
    if (entry["type"] != "file" || !url.starts_with(folder_ + '/') || climbs) return;
    const bool is_large = entry.contains("lfs") && entry["lfs"].is<Value::Map>();
    const Value::Map& content = is_large ? entry["lfs"].map() : entry;
    FileStatus status{false, entry["size"].integer()};
    require(status.size >= 0, "a size is negative");
    if (content.contains("oid")) {
      status.modified_ns = version_of(content["oid"].string(), status.size);
    } else {
      status.changed_ns = std::chrono::system_clock::now().time_since_epoch().count();
    }
    client_.note_status(url, status);
    listings_[std::string(folder_of(url))].files.emplace_back(base_name(url));
    for (std::string own(folder_of(url)); own != folder_ && folders_.insert(own).second;
         own = std::string(folder_of(own)))
      listings_[std::string(folder_of(own))].folders.emplace_back(base_name(own));
  }

  /// False if the folder holds nothing, and so is none.
  bool finish() {
    if (listings_.empty() && folder_ != origin_of(folder_)) return false;
    listings_.try_emplace(folder_);
    for (auto& [url, listing] : listings_) {
      std::ranges::sort(listing.files);
      std::ranges::sort(listing.folders);
      listing.files.erase(std::ranges::unique(listing.files).begin(), listing.files.end());
      listing.identity = {0, Hash().add(url).value()};
      client_.note_status(url, {.is_folder = true});
    }
    client_.hub().note_listings(std::move(listings_));
    return true;
  }

 private:
  Client& client_;
  const std::string& folder_;
  std::map<std::string, Listing> listings_;
  std::set<std::string> folders_;
};

/// False if there is no such folder.
bool fetch_tree(Client& client, const std::string& folder) {
  TreeBuilder tree(client, folder);
  std::set<std::string> pages;
  for (std::string next = "first"; !next.empty();) {
    if (!pages.insert(next).second)
      fail<IoError>("{}: the server sends the same page of its listing again", folder);
    const auto answer =
        client.await(client.start({.path = folder, .query = next}, Urgency::awaited));
    const Transfer::Failure* failure = answer->failure();
    if (failure != nullptr && pages.size() == 1 && is_missing_object(*failure)) return false;
    if (failure != nullptr) throw_failure(*answer);
    try {
      const Value page = parse_json(as_text(answer->bytes()));
      for (const Value& entry : page.list()) tree.add(entry.map());
    } catch (const OptionError&) {
      fail<IoError>("{}: the answer is no listing of a repository: check HF_ENDPOINT", folder);
    }
    next = answer->next_page();
  }
  return tree.finish();
}

std::optional<FileStatus> ask_for_file(Client& client, const std::string& url) {
  const auto answer = client.await(client.start({.path = url, .length = 1}, Urgency::awaited));
  if (answer->failure() != nullptr && is_missing_object(*answer->failure())) return std::nullopt;
  if (answer->failure() != nullptr) throw_failure(*answer);
  client.note_status(url, answer->status());
  return answer->status();
}

}  // namespace

std::optional<FileStatus> find_hub_status(Client& client, const std::string& url) {
  const std::string path = absolute(url);
  if (const auto known = client.known_status(path)) return known;
  const bool is_plain = path.find("/.") == std::string::npos;
  const bool is_root = path == origin_of(path);
  if (is_plain && !is_root && client.hub().is_within_listing(path)) return std::nullopt;
  const bool is_likely_file = !is_root && !extension(path).empty();
  if (const auto file = is_likely_file ? ask_for_file(client, path) : std::nullopt) return file;
  if (fetch_tree(client, path)) return FileStatus{.is_folder = true};
  return is_root || is_likely_file ? std::nullopt : ask_for_file(client, path);
}

Listing list_hub_folder(Client& client, const std::string& url) {
  const std::string folder = absolute(url);
  std::optional<Listing> listing = client.hub().known_listing(folder);
  if (!listing && fetch_tree(client, folder)) listing = client.hub().known_listing(folder);
  if (!listing) throw_system_error(url, ENOENT);
  return std::move(*listing);
}

}  // namespace feedline::storage
