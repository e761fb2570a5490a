#include "storage/remote/hub.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/fork.h"
#include "core/text.h"
#include "storage/local/file.h"
#include "storage/path.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

std::string variable_or(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  std::string found = value != nullptr && *value != '\0' ? std::string(trim(value)) : fallback;
  const char* home = std::getenv("HOME");
  return found.starts_with("~/") && home != nullptr ? found.replace(0, 1, home) : found;
}

std::string hub_home() {
  return variable_or("HF_HOME", join(variable_or("XDG_CACHE_HOME", "~/.cache"), "huggingface"));
}

std::string small_file(const std::string& path) {
  return find_local_status(path) ? std::string(trim(LocalFile(path).contents())) : "";
}

bool is_plain_word(std::string_view text) {
  return !text.empty() && !text.starts_with('.') && percent_encoded(text) == text;
}

struct HubPath {
  explicit HubPath(std::string_view url) {
    const std::string_view root = origin_of(url);
    const std::string_view rest = root.substr(std::min(root.size(), kHubDatasets.size()));
    repository = rest.substr(0, rest.find('@'));
    if (repository.size() < rest.size())
      revision = percent_decoded(rest.substr(repository.size() + 1));
    const std::size_t slash = repository.find('/');
    require(url.starts_with(kHubDatasets) && slash != std::string::npos &&
                is_plain_word(repository.substr(0, slash)) &&
                is_plain_word(repository.substr(slash + 1)) && !revision.empty() &&
                revision.find("..") == std::string::npos,
            "{}: the form is hf://datasets/OWNER/NAME[@REVISION][/PATH]", url);
    // From the root, ".." cannot lead out of the repository.
    file = std::filesystem::path('/' + std::string(url.substr(root.size()))).lexically_normal();
    file.erase(file.find_last_not_of('/') + 1);
  }

  std::string repository;
  std::string revision = "main";
  /// With a slash before it. Empty for the root.
  std::string file;
};

}  // namespace

Hub::Hub()
    : endpoint_(variable_or("HF_ENDPOINT", "https://huggingface.co")),
      token_(variable_or("HF_TOKEN", "")),
      token_file_(variable_or("HF_TOKEN_PATH", join(hub_home(), "token"))),
      cache_(variable_or("HF_HUB_CACHE", join(hub_home(), "hub"))) {
  const std::string offline = to_lower(variable_or("HF_HUB_OFFLINE", ""));
  is_offline_ = offline == "1" || offline == "true" || offline == "yes" || offline == "on";
  endpoint_.erase(endpoint_.find_last_not_of('/') + 1);
}

std::string Hub::token() const { return token_.empty() ? small_file(token_file_) : token_; }

http::Request Hub::request(std::string address) const {
  require(is_http(endpoint_), "HF_ENDPOINT must start with http:// or https://");
  http::Request made{.url = std::move(address), .follows_redirects = true};
  const std::string own = token();
  require(is_header_safe(own),
          "the Hugging Face token holds a space, a line break or a character that is not ASCII");
  if (!own.empty() && canonical_origin(made.url) == canonical_origin(endpoint_))
    made.headers = {"Authorization: Bearer " + own};
  return made;
}

std::string Hub::commit_of(std::string_view url) const {
  const std::scoped_lock lock(fork_safe_mutex<Hub>());
  const auto found = commits_.find(origin_of(url));
  return found != commits_.end() ? found->second : "";
}

http::Request Hub::file_request(std::string_view url) const {
  const HubPath path(url);
  const std::string commit = commit_of(url);
  return request(fmt::format("{}/datasets/{}/resolve/{}{}", endpoint_, path.repository,
                             percent_encoded(commit.empty() ? path.revision : commit),
                             percent_encoded(path.file, "/")));
}

http::Request Hub::tree_request(std::string_view url, std::string_view next) const {
  if (is_http(next)) return request(std::string(next));
  if (next.starts_with('/')) return request(std::string(origin_of(endpoint_)).append(next));
  const HubPath path(url);
  const std::string commit = commit_of(url);
  return request(fmt::format(
      "{}/api/datasets/{}/tree/{}{}?recursive=true", endpoint_, path.repository,
      percent_encoded(commit.empty() ? path.revision : commit), percent_encoded(path.file, "/")));
}

bool Hub::pin(std::string_view url, const std::string& commit) {
  if (!is_plain_word(commit)) return true;
  const std::scoped_lock lock(fork_safe_mutex<Hub>());
  return commits_.try_emplace(std::string(origin_of(url)), commit).first->second == commit;
}

std::optional<std::string> Hub::cached_path(std::string_view url) const {
  HubPath path(url);
  const std::string folder =
      join(cache_, "datasets--" + path.repository.replace(path.repository.find('/'), 1, "--"));
  std::string commit = is_offline_ ? small_file(folder + "/refs/" + path.revision) : commit_of(url);
  if (commit.empty() && is_offline_) commit = path.revision;
  if (commit.empty()) return std::nullopt;
  return fmt::format("{}/snapshots/{}{}", folder, commit, path.file);
}

std::optional<Listing> Hub::known_listing(const std::string& folder) const {
  const std::scoped_lock lock(fork_safe_mutex<Hub>());
  const auto found = listings_.find(folder);
  return found != listings_.end() ? std::optional(found->second) : std::nullopt;
}

bool Hub::is_within_listing(const std::string& url) const {
  const std::scoped_lock lock(fork_safe_mutex<Hub>());
  return listings_.contains(std::string(folder_of(url)));
}

void Hub::note_listings(std::map<std::string, Listing> listings) {
  const std::scoped_lock lock(fork_safe_mutex<Hub>());
  listings_.merge(listings);
}

}  // namespace feedline::storage
