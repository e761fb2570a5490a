#include "storage/remote/transfer.h"

#include <feedline/random.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/arena.h"
#include "core/buffer_pool.h"
#include "core/bytes.h"
#include "core/hash.h"
#include "core/progress.h"
#include "core/text.h"
#include "storage/url.h"

namespace feedline::storage {
namespace {

using namespace std::chrono_literals;
using Clock = Transfer::Clock;

constexpr std::size_t kLongestDocument = std::size_t{16} << 20;
constexpr std::size_t kIdleBytes = std::size_t{64} << 20;
constexpr std::size_t kChunkBytes = std::size_t{2} << 20;
constexpr int kFewestAttempts = 6;
constexpr int kAttemptsAtUnknownHost = 3;
constexpr Clock::duration kFirstPause = 40ms;

/// Fresh pages would cost more than receiving the bytes does.
std::shared_ptr<void> allocate(std::size_t bytes) {
  static const auto* const pool = new std::shared_ptr(std::make_shared<BufferPool>(kIdleBytes));
  thread_local Arena arena(**pool, kChunkBytes);
  return arena.allocate(bytes);
}

std::optional<std::int64_t> number_between(std::string_view text, char before, char after) {
  text.remove_prefix(text.find(before) + 1);
  return parse_number<std::int64_t>(text.substr(0, text.find(after)));
}

bool is_passing(int status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501);
}

/// Doubles with each attempt. Ranks that fail together must not come back together.
Clock::duration pause_after(int attempts, Clock::duration longest) {
  Random random(Clock::now().time_since_epoch().count());
  const Clock::duration pause = std::min(kFirstPause * (1 << std::min(attempts - 1, 20)), longest);
  return std::chrono::duration_cast<Clock::duration>(pause * random.uniform(0.5, 1));
}

}  // namespace

std::int64_t version_of(std::string_view validator, std::int64_t size) {
  if (validator.starts_with("W/")) validator.remove_prefix(2);
  if (validator.size() >= 2 && validator.starts_with('"'))
    validator = validator.substr(1, validator.size() - 2);
  // The answer about an empty object has no validator.
  return size == 0 ? 0 : static_cast<std::int64_t>(Hash().add(validator).value());
}

Transfer::Transfer(Order order, http::Request request, Clock::duration timeout)
    : order_(std::move(order)), request_(std::move(request)), timeout_(timeout) {}

void Transfer::wait() const {
  if (has_ended_) return;
  Progress progress("Waiting for the network");
  for (;; progress.poll()) {
    std::unique_lock lock(mutex_);
    if (ended_.wait_for(lock, 50ms, [&] { return has_ended_.load(); })) return;
  }
}

std::span<const std::byte> Transfer::bytes() const {
  if (!order_.length) return as_bytes(std::string_view(document_));
  return {static_cast<const std::byte*>(memory_.get()), static_cast<std::size_t>(received_)};
}

std::string Transfer::begin_attempt() {
  answer_ = 0;
  document_.clear();
  retry_after_ = {};
  heard_at_ = Clock::now();
  if (failed_attempts_ == 0) failing_since_ = heard_at_;
  return order_.length ? fmt::format("{}-{}", order_.offset + received_, end() - 1) : "";
}

bool Transfer::refuse(std::string cause) {
  failure_ = {0, std::move(cause)};
  return false;
}

bool Transfer::on_head(const http::Head& head) {
  answer_ = head.status();
  if (is_passing(answer_)) {
    retry_after_ = std::chrono::seconds(parse_number<int>(head.header("Retry-After")).value_or(0));
    return true;
  }
  if (!order_.length) return true;
  // Web servers send a folder's name on to that name with a slash.
  if (request_.follows_redirects && !order_.expected && without_query(head.url()).ends_with('/') &&
      !without_query(request_.url).ends_with('/')) {
    status_.is_folder = true;
    wanted_ = 0;
    return false;
  }
  if (is_payload() || answer_ == 416) return accept_range(head);
  region_ = head.header("x-amz-bucket-region");
  return true;
}

bool Transfer::accept_range(const http::Head& head) {
  std::optional<std::int64_t> first = 0;
  std::optional<std::int64_t> size = 0;
  if (answer_ == 206) {
    first = number_between(head.header("Content-Range"), ' ', '-');
    size = number_between(head.header("Content-Range"), '/', ' ');
  } else if (answer_ == 200) {
    size = parse_number<std::int64_t>(head.header("Content-Length"));
  }
  if (!size || *size < 0) return refuse("the server does not tell the file's size");

  const std::string_view etag = head.header("ETag");
  const std::string_view validator = etag.empty() ? head.header("Last-Modified") : etag;
  FileStatus found{false, *size, version_of(validator, *size)};
  // Nothing tells whether it is the object that the cache knows, so it counts as a new one.
  if (validator.empty() && *size > 0)
    found.changed_ns = std::chrono::system_clock::now().time_since_epoch() / 1ns;
  const std::optional<FileStatus> expected = wanted_ ? status_ : order_.expected;
  if (expected && (found.size != expected->size || found.modified_ns != expected->modified_ns))
    return refuse("the file has changed since the dataset was opened");
  // The whole file will do where its start is wanted.
  if (first == order_.offset) received_ = 0;
  if (first != order_.offset + received_)
    return refuse("the server ignores the Range header, so the file cannot be read in parts");

  status_ = found;
  wanted_ = std::max<std::int64_t>(std::min(end(), *size) - order_.offset, 0);
  if (!memory_) memory_ = allocate(*wanted_);
  return true;
}

bool Transfer::on_body(std::string_view bytes) {
  heard_at_ = Clock::now();
  if (!is_payload() || !order_.length) {
    document_ += bytes;
    return document_.size() <= kLongestDocument || refuse("the server's answer is too long");
  }
  const std::int64_t count = std::min(std::ssize(bytes), wanted_.value_or(0) - received_);
  std::memcpy(static_cast<char*>(memory_.get()) + received_, bytes.data(), count);
  received_ += count;
  return count == std::ssize(bytes);
}

std::optional<Clock::duration> Transfer::end_attempt(http::Fault fault, std::string cause,
                                                     bool host_is_known) {
  if (failure_) return finish(failure_);
  const bool has_no_fault = fault == http::Fault::none;
  if (order_.length ? wanted_ == received_ : has_no_fault && is_payload())
    return finish(std::nullopt);

  Failure failure{0, has_no_fault ? "the answer is cut short" : std::move(cause)};
  if (has_no_fault && !is_payload()) failure = {answer_, document_, region_};
  if (fault == http::Fault::permanent || (failure.status != 0 && !is_passing(failure.status)))
    return finish(failure);

  const Clock::time_point now = Clock::now();
  if (received_ > furthest_) {
    furthest_ = received_;
    failed_attempts_ = 0;
    return Clock::duration();
  }
  ++failed_attempts_;
  const bool gives_up =
      fault == http::Fault::unreachable && !host_is_known
          ? failed_attempts_ >= kAttemptsAtUnknownHost
          : failed_attempts_ >= kFewestAttempts && now - failing_since_ >= timeout_;
  if (!gives_up)
    return std::max(pause_after(failed_attempts_, timeout_ / 4), std::min(retry_after_, timeout_));
  if (failure.status != 0) failure = {0, fmt::format("the server answers {}", failure.status)};
  failure.text += fmt::format(" (tried {} times)", failed_attempts_);
  return finish(failure);
}

std::optional<Clock::duration> Transfer::finish(std::optional<Failure> failure) {
  failure_ = std::move(failure);
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
  ended_.notify_all();
  return std::nullopt;
}

}  // namespace feedline::storage
