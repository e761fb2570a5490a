#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

namespace feedline::storage {

/// What a dataset's transfers have learnt of servers, for those that follow. An object goes by the
/// hash of its URL. Thread-safe.
class ServerNotes {
 public:
  using Clock = std::chrono::steady_clock;

  struct Host {
    /// It has sent a request for a file elsewhere.
    bool redirects = false;
    /// It has asked for no requests before then.
    Clock::time_point paused_until{};
    std::int64_t successes = 0;
  };

  Host host(std::string_view origin) const;
  void note_redirect(std::string_view origin);
  void note_success(std::string_view origin);
  /// Returns whether that begins a pause.
  bool pause(std::string_view origin, Clock::time_point until);

  /// Where the object was last found. Empty if that is not known.
  std::string target(std::uint64_t object) const;
  /// One transfer at a time asks where an object is. False if another is doing so.
  bool begin_resolving(std::uint64_t object);
  /// `found` is empty if it has failed.
  void end_resolving(std::uint64_t object, std::string found);
  /// Unless a newer one has replaced it.
  void forget_target(std::uint64_t object, std::string_view refused);

  /// Mirrors have ETags of their own. So a version is compared with the first from the same place.
  bool is_first_version(std::uint64_t object, std::string_view place, std::int64_t version);
  bool has_versions(std::uint64_t object) const;

  void note_lack_of_ranges(std::uint64_t object);
  bool lacks_ranges(std::uint64_t object) const;

 private:
  struct Object {
    std::string target;
    /// The process in which a transfer is asking for it, or 0.
    pid_t resolver = 0;
    std::map<std::uint64_t, std::int64_t> versions;
    bool lacks_ranges = false;
  };

  /// The caller holds the lock.
  Object& entry(std::uint64_t object);

  std::map<std::string, Host, std::less<>> hosts_;
  std::unordered_map<std::uint64_t, Object> objects_;
};

}  // namespace feedline::storage
