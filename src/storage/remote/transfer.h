#pragma once

#include <feedline/file_system.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "storage/remote/address.h"

namespace feedline::storage {

/// Stands for an object's ETag or time in `FileStatus::modified_ns`.
std::int64_t version_of(std::string_view validator, std::int64_t size);

/// Some bytes of an object on their way, over as many attempts as it takes. The network's thread
/// drives it; others wait for its end, after which it no longer changes.
class Transfer final : public http::Listener {
 public:
  using Clock = std::chrono::steady_clock;

  struct Order {
    /// The URL as the user knows it.
    std::string path;
    std::int64_t offset = 0;
    /// The object may end sooner. None asks for a document, whole and of any length.
    std::optional<std::int64_t> length{};
    /// An object that differs from this has changed.
    std::optional<FileStatus> expected{};
    /// Of a listing: the query for a bucket, or the page for the Hub.
    std::string query{};
  };

  /// Either the server's answer, or with a status of 0 a cause in words.
  struct Failure {
    int status = 0;
    std::string text;
    std::string region{};
  };

  /// A server that ignores ranges sends all that comes before them too.
  static constexpr std::int64_t kLargestWithoutRanges = std::int64_t{1} << 30;

  Transfer(Order order, http::Request request, Clock::duration timeout,
           std::shared_ptr<ServerNotes> notes = std::make_shared<ServerNotes>());

  const Order& order() const { return order_; }
  /// The first one, before any redirect.
  const http::Request& request() const { return address_.first(); }
  std::int64_t end() const { return order_.offset + order_.length.value_or(0); }
  bool holds(std::int64_t offset) const { return offset >= order_.offset && offset < end(); }

  /// Throws only if the user interrupts.
  void wait() const;
  /// Null while it runs, and if it has succeeded.
  const Failure* failure() const { return has_ended_ && failure_ ? &*failure_ : nullptr; }
  const FileStatus& status() const { return status_; }
  std::span<const std::byte> bytes() const;
  /// What the Hub says, if anything: the repository's commit, and where a listing goes on.
  const std::string& commit() const { return commit_; }
  const std::string& next_page() const { return next_page_; }
  /// True for one caller only.
  bool claim() const { return !is_claimed_.test_and_set(); }

  /// None if it may begin now.
  std::optional<Clock::time_point> earliest_attempt();
  const http::Request& next_request() const { return address_.request(); }
  /// Begins an attempt, and returns the range to ask for.
  std::string begin_attempt();
  bool on_head(const http::Head& head) override;
  bool on_body(std::string_view bytes) override;
  bool is_stalled(Clock::time_point now) const { return now - heard_at_ > timeout_; }
  bool has_heard_server() const { return answer_ != 0; }
  /// Returns the pause before the next attempt, or none if the transfer has ended. A host that has
  /// never answered is more likely misspelled than down.
  std::optional<Clock::duration> end_attempt(http::Fault fault, std::string cause,
                                             bool host_is_known);

 private:
  bool follow(const http::Head& head);
  bool accept_range(const http::Head& head);
  /// Once the object's size is known.
  bool accept_version(std::int64_t size);
  std::optional<Clock::duration> retry(Failure failure, http::Fault fault, bool host_is_known);
  bool refuse(std::string cause);
  bool is_payload() const { return answer_ == 200 || answer_ == 206; }
  std::optional<Clock::duration> finish(std::optional<Failure> failure);

  Order order_;
  std::uint64_t object_;
  std::shared_ptr<ServerNotes> notes_;
  Address address_;
  Clock::duration timeout_;

  FileStatus status_{};
  std::shared_ptr<void> memory_;
  std::optional<std::int64_t> wanted_;  // Known from the first answer on.
  std::int64_t received_ = 0;
  std::int64_t furthest_ = 0;
  std::optional<Failure> failure_;
  std::string commit_;
  std::string next_page_;
  /// The ETag that a redirect gives for what it leads to.
  std::string linked_etag_;

  // Of the present attempt.
  int answer_ = 0;
  std::string document_;
  std::string region_;
  std::string validator_;
  /// Where in the object the answer's next byte lies.
  std::int64_t position_ = 0;
  /// The answer does not say how long it is.
  bool is_counting_ = false;
  /// The answer has only told where or how to ask.
  bool asks_again_ = false;
  Clock::duration retry_after_{};
  Clock::time_point heard_at_;

  // Since the last new byte.
  int failed_attempts_ = 0;
  Clock::time_point failing_since_;
  std::int64_t successes_seen_ = 0;

  std::atomic<bool> has_ended_ = false;
  mutable std::atomic_flag is_claimed_;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
};

}  // namespace feedline::storage
