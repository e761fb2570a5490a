#include "storage/remote/transfer.h"

#include <feedline/random.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/arena.h"
#include "core/buffer_pool.h"
#include "core/bytes.h"
#include "core/hash.h"
#include "core/progress.h"
#include "core/secrets.h"
#include "core/text.h"
#include "storage/remote/headers.h"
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
constexpr Clock::duration kWaitForAddress = 5ms;
constexpr Clock::duration kLongestAskedPause = 15min;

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

bool is_redirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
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

Transfer::Transfer(Order order, http::Request request, Clock::duration timeout,
                   std::shared_ptr<ServerNotes> notes)
    : order_(std::move(order)),
      object_(Hash().add(order_.path).value()),
      notes_(std::move(notes)),
      address_(std::move(request), object_, !order_.length, notes_),
      timeout_(timeout) {}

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

std::optional<Clock::time_point> Transfer::earliest_attempt() {
  const Clock::time_point now = Clock::now();
  if (!address_.choose()) return now + kWaitForAddress;
  const Clock::time_point allowed = notes_->host(origin_of(next_request().url)).paused_until;
  return allowed > now ? std::optional(allowed) : std::nullopt;
}

std::string Transfer::begin_attempt() {
  answer_ = 0;
  document_.clear();
  retry_after_ = {};
  is_counting_ = asks_again_ = false;
  heard_at_ = Clock::now();
  if (failed_attempts_ == 0) failing_since_ = heard_at_;
  if (!order_.length || address_.is_probe()) return "";
  return fmt::format("{}-{}", order_.offset + received_, end() - 1);
}

bool Transfer::refuse(std::string cause) {
  failure_ = {0, std::move(cause)};
  return false;
}

bool Transfer::on_head(const http::Head& head) {
  answer_ = head.status();
  if (is_passing(answer_)) {
    retry_after_ = asked_pause(head);
    return true;
  }
  notes_->note_success(origin_of(next_request().url));
  if (commit_.empty() && is_hub(order_.path)) commit_ = head.header("X-Repo-Commit");
  if (is_redirect(answer_) && request().follows_redirects) return follow(head);
  if (order_.length && (is_payload() || answer_ == 416)) return accept_range(head);
  region_ = head.header("x-amz-bucket-region");
  next_page_ = next_page_of(head);
  return true;
}

bool Transfer::follow(const http::Head& head) {
  const std::string location = percent_encoded(head.location(), kUrlPunctuation);
  // Web servers send a folder's name on to that name with a slash.
  if (order_.length && !order_.expected && without_query(location).ends_with('/') &&
      !without_query(request().url).ends_with('/')) {
    status_.is_folder = true;
    wanted_ = 0;
    return false;
  }
  if (const std::string_view etag = head.header("X-Linked-Etag"); !etag.empty())
    linked_etag_ = etag;
  const std::string_view obstacle = address_.follow(location);
  asks_again_ = obstacle.empty();
  return asks_again_ || refuse(std::string(obstacle));
}

bool Transfer::accept_range(const http::Head& head) {
  const bool was_probe = address_.is_probe();
  address_.keep();
  // All of the file is on its way, and its start is of no use.
  asks_again_ = was_probe && order_.offset + received_ > 0;
  if (asks_again_) return false;

  std::optional<std::int64_t> first = 0;
  std::optional<std::int64_t> size = 0;
  if (answer_ == 206) {
    first = number_between(head.header("Content-Range"), ' ', '-');
    size = number_between(head.header("Content-Range"), '/', ' ');
  } else if (answer_ == 200) {
    size = parse_number<std::int64_t>(head.header("Content-Length"));
    is_counting_ = !size;
    const bool is_more = !size || order_.offset > 0 || *size > end();
    if (is_more && !was_probe) notes_->note_lack_of_ranges(object_);
  }
  validator_ = head.header("ETag");
  if (validator_.empty()) validator_ = head.header("Last-Modified");
  if (!is_counting_ && (!size || *size < 0))
    return refuse("the server does not tell the file's size");
  if (!is_counting_ && !accept_version(*size)) return false;

  // The whole file will do, unless the wanted part is far into it.
  if (first <= order_.offset) received_ = 0;
  position_ = first.value_or(-1);
  if (position_ < 0 || position_ > order_.offset + received_ ||
      order_.offset - position_ > kLargestWithoutRanges)
    return refuse("the server ignores the Range header, so the file cannot be read in parts");
  if (!memory_) memory_ = allocate(is_counting_ ? end() - order_.offset : wanted_.value_or(0));
  return true;
}

bool Transfer::accept_version(std::int64_t size) {
  const std::int64_t version = version_of(validator_, size);
  FileStatus found{false, size, linked_etag_.empty() ? version : version_of(linked_etag_, size)};
  // Nothing tells whether it is the object that the cache knows, so it counts as a new one.
  if (validator_.empty() && linked_etag_.empty() && size > 0)
    found.changed_ns = std::chrono::system_clock::now().time_since_epoch() / 1ns;

  const std::optional<FileStatus> expected = wanted_ ? status_ : order_.expected;
  bool is_same = !expected || found.modified_ns == expected->modified_ns;
  if (address_.is_moved() || is_hub(order_.path) || notes_->has_versions(object_)) {
    is_same = notes_->is_first_version(object_, without_query(next_request().url), version) &&
              (linked_etag_.empty() || notes_->is_first_version(object_, "", found.modified_ns));
  }
  if (!is_same || (expected && size != expected->size))
    return refuse("the file has changed since the dataset was opened");
  status_ = expected.value_or(found);
  wanted_ = std::max<std::int64_t>(std::min(end(), size) - order_.offset, 0);
  return true;
}

bool Transfer::on_body(std::string_view bytes) {
  heard_at_ = Clock::now();
  if (!is_payload() || !order_.length) {
    document_ += bytes;
    return document_.size() <= kLongestDocument || refuse("the server's answer is too long");
  }
  const std::int64_t skipped =
      std::clamp<std::int64_t>(order_.offset + received_ - position_, 0, std::ssize(bytes));
  const std::int64_t room = wanted_.value_or(end() - order_.offset) - received_;
  const std::int64_t count = std::min(std::ssize(bytes) - skipped, room);
  std::memcpy(static_cast<char*>(memory_.get()) + received_, bytes.data() + skipped, count);
  received_ += count;
  position_ += std::ssize(bytes);
  if (!is_counting_) return skipped + count == std::ssize(bytes);
  return position_ <= kLargestWithoutRanges ||
         refuse("the server does not tell the file's size, and it is more than the limit of 1 GiB");
}

std::optional<Clock::duration> Transfer::end_attempt(http::Fault fault, std::string cause,
                                                     bool host_is_known) {
  const bool has_no_fault = fault == http::Fault::none;
  if (!failure_ && is_counting_ && has_no_fault) is_counting_ = !accept_version(position_);
  if (failure_) return finish(failure_);
  if (asks_again_ && fault != http::Fault::permanent) return Clock::duration();
  if (order_.length ? wanted_ == received_ && !is_counting_ : has_no_fault && is_payload())
    return finish(std::nullopt);

  Failure failure{0, has_no_fault ? "the answer is cut short" : std::move(cause)};
  if (has_no_fault && !is_payload()) failure = {answer_, document_, region_};
  const bool is_refused = failure.status != 0 && !is_passing(failure.status);
  if (is_refused && address_.start_again()) return Clock::duration();
  if (is_refused || fault == http::Fault::permanent) return finish(failure);
  return retry(std::move(failure), fault, host_is_known);
}

std::optional<Clock::duration> Transfer::retry(Failure failure, http::Fault fault,
                                               bool host_is_known) {
  const Clock::time_point now = Clock::now();
  if (received_ > furthest_) {
    furthest_ = received_;
    failed_attempts_ = 0;
    return Clock::duration();
  }
  const std::string host(origin_of(next_request().url));
  const std::int64_t seconds = retry_after_ / 1s;
  if (retry_after_ > kLongestAskedPause)
    return finish(Failure{
        0, fmt::format("the server answers {}, and asks for a pause of {} s", answer_, seconds)});
  if (seconds > 0) {
    if (notes_->pause(host, now + retry_after_))
      fmt::print(stderr, "feedline: {} limits the rate of requests: waiting {} s\n",
                 printable(without_secrets(host)), seconds);
    // While the server lets others through, this one's turn will come.
    const std::int64_t successes = notes_->host(host).successes;
    if (std::exchange(successes_seen_, successes) != successes) failed_attempts_ = 0;
  }
  ++failed_attempts_;
  // A mirror may be down.
  if (failed_attempts_ > 1 && seconds == 0 && address_.start_again()) host_is_known = true;
  const bool gives_up =
      fault == http::Fault::unreachable && !host_is_known
          ? failed_attempts_ >= kAttemptsAtUnknownHost
          : failed_attempts_ >= kFewestAttempts && now - failing_since_ >= timeout_;
  if (!gives_up) return std::max(pause_after(failed_attempts_, timeout_ / 4), retry_after_);
  if (failure.status != 0) failure = {0, fmt::format("the server answers {}", failure.status)};
  failure.text += fmt::format(" (tried {} times)", failed_attempts_);
  return finish(failure);
}

std::optional<Clock::duration> Transfer::finish(std::optional<Failure> failure) {
  failure_ = std::move(failure);
  address_.give_up();
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
  ended_.notify_all();
  return std::nullopt;
}

}  // namespace feedline::storage
