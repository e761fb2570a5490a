#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "storage/remote/http.h"
#include "storage/remote/server_notes.h"

namespace feedline::storage {

/// Where a transfer sends its next request, as redirects lead it. A host that redirects to signed
/// addresses limits its own requests, and signs for the range that it is asked for. So it is asked
/// once for each object, without a range, and its answer is kept until that is refused.
class Address {
 public:
  /// `object` is the hash of the URL as the user knows it. A document's address is never kept.
  Address(http::Request request, std::uint64_t object, bool is_document,
          std::shared_ptr<ServerNotes> notes);
  Address(const Address&) = delete;
  Address& operator=(const Address&) = delete;
  ~Address() { give_up(); }

  const http::Request& first() const { return first_; }
  const http::Request& request() const { return is_moved_ ? moved_ : first_; }
  bool is_moved() const { return is_moved_; }
  /// Whether the next request must go without a range.
  bool is_probe() const { return is_probe_; }

  /// Before each attempt. False if it should wait for another transfer to find the object.
  bool choose();
  /// After a redirect. Returns why it cannot be followed, or nothing.
  std::string_view follow(std::string_view location);
  /// After an answer with the object's bytes.
  void keep();
  /// After a refusal. Starts again and returns true, if the address may just have expired.
  bool start_again();
  /// Lets another transfer look for the object.
  void give_up();

 private:
  void move_to(std::string url);

  http::Request first_;
  http::Request moved_;
  std::uint64_t object_;
  bool is_document_;
  std::shared_ptr<ServerNotes> notes_;
  bool is_moved_ = false;
  bool is_probe_ = false;
  bool is_resolving_ = false;
  /// It has served someone.
  bool is_proven_ = false;
  int hops_ = 0;
};

}  // namespace feedline::storage
