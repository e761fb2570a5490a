#include "storage/remote/address.h"

#include <utility>

#include "storage/url.h"

namespace feedline::storage {
namespace {

// Each may take two requests.
constexpr int kMostHops = 20;

}  // namespace

Address::Address(http::Request request, std::uint64_t object, bool is_document,
                 std::shared_ptr<ServerNotes> notes)
    : first_(std::move(request)),
      object_(object),
      is_document_(is_document),
      notes_(std::move(notes)) {}

bool Address::choose() {
  if (!first_.follows_redirects || is_document_ || is_resolving_ || is_proven_) return true;
  if (std::string kept = notes_->target(object_); !kept.empty()) {
    move_to(std::move(kept));
    return is_proven_ = true;
  }
  if (!notes_->host(origin_of(first_.url)).redirects) return true;
  return is_probe_ = is_resolving_ = notes_->begin_resolving(object_);
}

void Address::move_to(std::string url) {
  is_moved_ = url != first_.url;
  const bool is_same_host = canonical_origin(url) == canonical_origin(first_.url);
  // A password or a token stays with its host.
  moved_ = is_same_host
               ? first_
               : http::Request{.url = "", .ca_file = first_.ca_file, .follows_redirects = true};
  moved_.url = is_same_host ? url.replace(0, origin_of(url).size(), origin_of(first_.url)) : url;
}

std::string_view Address::follow(std::string_view location) {
  if (++hops_ > kMostHops) return "the server redirects too often";
  if (!is_http(location)) return "the server redirects to something that is not HTTP";
  if (request().url.starts_with("https") && !location.starts_with("https"))
    return "the server redirects from https to http";
  if (!is_document_ && !is_resolving_) {
    notes_->note_redirect(origin_of(first_.url));
    notes_->forget_target(object_, request().url);
    is_moved_ = is_proven_ = false;
  } else if (!is_document_ && !is_probe_) {
    is_probe_ = true;
  } else {
    move_to(std::string(location));
    is_probe_ = !is_document_ && origin_of(moved_.url) == origin_of(first_.url);
  }
  return {};
}

void Address::keep() {
  if (!std::exchange(is_resolving_, false)) return;
  notes_->end_resolving(object_, request().url);
  is_proven_ = true;
  is_probe_ = false;
  hops_ = 0;
}

bool Address::start_again() {
  if (!is_proven_ || !is_moved_ || ++hops_ > kMostHops) return false;
  notes_->forget_target(object_, moved_.url);
  is_moved_ = is_proven_ = false;
  return true;
}

void Address::give_up() {
  if (std::exchange(is_resolving_, false)) notes_->end_resolving(object_, "");
}

}  // namespace feedline::storage
