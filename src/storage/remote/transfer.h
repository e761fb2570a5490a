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

#include "storage/remote/http.h"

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
    /// Of a listing, which is asked of the bucket.
    std::string query{};
  };

  /// Either the server's answer, or with a status of 0 a cause in words.
  struct Failure {
    int status = 0;
    std::string text;
    std::string region{};
  };

  Transfer(Order order, http::Request request, Clock::duration timeout);

  const Order& order() const { return order_; }
  const http::Request& request() const { return request_; }
  std::int64_t end() const { return order_.offset + order_.length.value_or(0); }
  bool holds(std::int64_t offset) const { return offset >= order_.offset && offset < end(); }

  /// Throws only if the user interrupts.
  void wait() const;
  /// Null while it runs, and if it has succeeded.
  const Failure* failure() const { return has_ended_ && failure_ ? &*failure_ : nullptr; }
  const FileStatus& status() const { return status_; }
  std::span<const std::byte> bytes() const;
  /// True for one caller only.
  bool claim() const { return !is_claimed_.test_and_set(); }

  /// Begins an attempt, and returns the range that is still missing.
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
  bool accept_range(const http::Head& head);
  bool refuse(std::string cause);
  bool is_payload() const { return answer_ == 200 || answer_ == 206; }
  std::optional<Clock::duration> finish(std::optional<Failure> failure);

  Order order_;
  http::Request request_;
  Clock::duration timeout_;

  FileStatus status_{};
  std::shared_ptr<void> memory_;
  std::optional<std::int64_t> wanted_;  // Known from the first answer on.
  std::int64_t received_ = 0;
  std::int64_t furthest_ = 0;
  std::optional<Failure> failure_;

  // Of the present attempt.
  int answer_ = 0;
  std::string document_;
  std::string region_;
  Clock::duration retry_after_{};
  Clock::time_point heard_at_;

  // Since the last new byte.
  int failed_attempts_ = 0;
  Clock::time_point failing_since_;

  std::atomic<bool> has_ended_ = false;
  mutable std::atomic_flag is_claimed_;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
};

}  // namespace feedline::storage
