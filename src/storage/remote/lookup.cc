#include "storage/remote/lookup.h"

#include <algorithm>
#include <unordered_set>

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"
#include "storage/path.h"
#include "storage/remote/refusal.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

constexpr FileStatus kFolder{true, 0, 0};
constexpr int kKeysPerPage = 1000;

std::string prefix_of(const std::string& url) {
  std::string key = key_of(url);
  return key.empty() || key.ends_with('/') ? key : key + '/';
}

std::shared_ptr<Transfer> ask_for_page(Client& client, const std::string& url, int keys,
                                       const std::string& continuation = "") {
  // In the order of the alphabet, as the signature needs it.
  std::string query = fmt::format("delimiter=%2F&list-type=2&max-keys={}&prefix={}", keys,
                                  percent_encoded(prefix_of(url)));
  if (!continuation.empty())
    query = fmt::format("continuation-token={}&{}", percent_encoded(continuation), query);
  return client.await(client.start({.path = url, .query = query}, Urgency::awaited));
}

http::Page page_in(const Transfer& answer) {
  if (answer.failure() != nullptr) throw_failure(answer);
  std::optional<http::Page> page = http_module().parse_page(as_text(answer.bytes()));
  if (!page) {
    fail<IoError>("{}: the answer is no listing of a bucket: check the endpoint",
                  answer.order().path);
  }
  return std::move(*page);
}

bool is_s3_folder(Client& client, const std::string& url) {
  const std::shared_ptr<Transfer> answer = ask_for_page(client, url, 1);
  const bool is_bucket = key_of(url).empty();
  // Many may read objects, but not list them.
  if (!is_bucket && answer->failure() != nullptr && answer->failure()->status == 403) return false;
  const http::Page page = page_in(*answer);
  return is_bucket || !page.objects.empty() || !page.prefixes.empty() || !page.continuation.empty();
}

std::optional<FileStatus> ask_status(Client& client, const std::string& url) {
  if (url.ends_with('/') || url == origin_of(url) || (is_s3(url) && key_of(url).empty()))
    return is_http(url) || is_s3_folder(client, url) ? std::optional(kFolder) : std::nullopt;

  // Web servers have no page for a folder, and this one is known by its name.
  if (is_http(url) && extension(url) == ".zarr") return kFolder;

  // Not a HEAD, which a presigned URL does not allow and whose refusal gives no reason.
  const auto answer = client.await(client.start({.path = url, .length = 1}, Urgency::awaited));
  const Transfer::Failure* failure = answer->failure();
  const bool is_missing = failure != nullptr && is_missing_object(*failure);
  // Some servers show a folder as an empty object, and some deny what is not there.
  const bool may_be_folder =
      failure != nullptr ? is_missing || failure->status == 403 : answer->status().size == 0;
  if (is_s3(url) && may_be_folder && is_s3_folder(client, url)) return kFolder;
  if (is_missing) return std::nullopt;
  if (failure != nullptr) throw_failure(*answer);
  return answer->status();
}

}  // namespace

std::optional<FileStatus> find_remote_status(Client& client, const std::string& url) {
  if (const auto known = client.known_status(url)) return known;
  const std::optional<FileStatus> found = ask_status(client, url);
  // In a bucket, a final slash tells a folder from an object of the same name.
  if (found && is_s3(url) && url.ends_with('/')) client.note_status(absolute(url), *found);
  if (found) client.note_status(url, *found);
  return found;
}

Listing list_remote_folder(Client& client, const std::string& url) {
  require(is_s3(url), "{}: HTTP cannot list a folder: name its files in braces or in a list", url);
  const std::string prefix = prefix_of(url);
  const auto name_in = [&](const std::string& key) {
    if (!key.starts_with(prefix)) fail<IoError>("{}: its listing has the stray key {}", url, key);
    return key.substr(prefix.size());
  };

  Listing listing{{}, {}, {0, Hash().add(prefix).value()}};
  std::unordered_set<std::string> empty_objects;
  std::string continuation;
  do {
    const http::Page page = page_in(*ask_for_page(client, url, kKeysPerPage, continuation));
    for (const http::Page::Entry& object : page.objects) {
      // Tools mark a folder with an empty object of its name, with the slash or without.
      if (object.key.ends_with('/')) continue;
      const std::string path = join(url, listing.files.emplace_back(name_in(object.key)));
      if (object.size == 0) empty_objects.insert(listing.files.back());
      if (!object.etag.empty())
        client.note_status(path, {false, object.size, version_of(object.etag, object.size)});
    }
    for (const std::string& folder : page.prefixes) {
      std::string name = name_in(folder);
      if (name.size() < 2) fail<DataError>("{}: it holds keys with two slashes in a row", url);
      name.pop_back();
      client.note_status(join(url, listing.folders.emplace_back(std::move(name))), kFolder);
    }
    if (!continuation.empty() && page.continuation == continuation)
      fail<IoError>("{}: the server sends the same page of its listing again", url);
    continuation = page.continuation;
  } while (!continuation.empty());

  for (std::vector<std::string>* names : {&listing.files, &listing.folders}) {
    std::ranges::sort(*names);
    names->erase(std::ranges::unique(*names).begin(), names->end());
  }
  std::erase_if(listing.files, [&](const std::string& name) {
    return empty_objects.contains(name) && std::ranges::binary_search(listing.folders, name);
  });
  return listing;
}

}  // namespace feedline::storage
