#include "storage/remote/server_notes.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/fork.h"
#include "core/hash.h"

namespace feedline::storage {
namespace {

// A signed address takes about a kilobyte.
constexpr std::size_t kMostNotedObjects = std::size_t{1} << 17;
constexpr std::size_t kMostPlaces = 64;

std::scoped_lock<std::mutex> lock_notes() {
  return std::scoped_lock(fork_safe_mutex<ServerNotes>());
}

}  // namespace

ServerNotes::Host ServerNotes::host(std::string_view origin) const {
  const auto lock = lock_notes();
  const auto found = hosts_.find(origin);
  return found != hosts_.end() ? found->second : Host{};
}

void ServerNotes::note_redirect(std::string_view origin) {
  const auto lock = lock_notes();
  hosts_[std::string(origin)].redirects = true;
}

void ServerNotes::note_success(std::string_view origin) {
  const auto lock = lock_notes();
  if (const auto found = hosts_.find(origin); found != hosts_.end()) ++found->second.successes;
}

bool ServerNotes::pause(std::string_view origin, Clock::time_point until) {
  const auto lock = lock_notes();
  Clock::time_point& paused_until = hosts_[std::string(origin)].paused_until;
  const bool begins = paused_until <= Clock::now();
  paused_until = std::max(paused_until, until);
  return begins;
}

ServerNotes::Object& ServerNotes::entry(std::uint64_t object) {
  if (objects_.size() >= kMostNotedObjects && !objects_.contains(object)) objects_.clear();
  return objects_[object];
}

std::string ServerNotes::target(std::uint64_t object) const {
  const auto lock = lock_notes();
  const auto found = objects_.find(object);
  return found != objects_.end() ? found->second.target : "";
}

bool ServerNotes::begin_resolving(std::uint64_t object) {
  const auto lock = lock_notes();
  return std::exchange(entry(object).resolver, getpid()) != getpid();
}

void ServerNotes::end_resolving(std::uint64_t object, std::string found) {
  const auto lock = lock_notes();
  entry(object).resolver = 0;
  entry(object).target = std::move(found);
}

void ServerNotes::forget_target(std::uint64_t object, std::string_view refused) {
  const auto lock = lock_notes();
  if (entry(object).target == refused) entry(object).target.clear();
}

bool ServerNotes::is_first_version(std::uint64_t object, std::string_view place,
                                   std::int64_t version) {
  const auto lock = lock_notes();
  auto& versions = entry(object).versions;
  const auto [first, is_new] = versions.try_emplace(Hash().add(place).value(), version);
  const bool is_same = first->second == version;
  if (is_new && versions.size() > kMostPlaces) versions.erase(first);
  return is_same;
}

bool ServerNotes::has_versions(std::uint64_t object) const {
  const auto lock = lock_notes();
  const auto found = objects_.find(object);
  return found != objects_.end() && !found->second.versions.empty();
}

void ServerNotes::note_lack_of_ranges(std::uint64_t object) {
  const auto lock = lock_notes();
  entry(object).lacks_ranges = true;
}

bool ServerNotes::lacks_ranges(std::uint64_t object) const {
  const auto lock = lock_notes();
  const auto found = objects_.find(object);
  return found != objects_.end() && found->second.lacks_ranges;
}

}  // namespace feedline::storage
