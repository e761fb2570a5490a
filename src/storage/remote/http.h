#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The private interface of libfeedline_http, which holds libcurl and the XML parser.

namespace feedline::storage::http {

inline constexpr int kInterfaceVersion = 2;

/// A GET.
struct Request {
  std::string url;
  std::vector<std::string> headers{};
  /// With a region, the request is signed for S3. Each header is then "name:value", in lower case
  /// up to the colon.
  std::string region{};
  std::string access_key{};
  std::string secret_key{};
  /// In place of the system's certificates.
  std::string ca_file{};
  /// For its transfer, since the engine follows none.
  bool follows_redirects = false;
};

/// An answer's status and headers. The views live as long as the call that shows them.
class Head {
 public:
  virtual int status() const = 0;
  /// Empty if there is none.
  virtual std::string_view header(const char* name) const = 0;
  /// The whole URL to which it redirects. Empty if that is not valid.
  virtual std::string location() const = 0;

 protected:
  ~Head() = default;
};

enum class Fault : std::uint8_t { none, unreachable, interrupted, permanent };

/// Hears how a request goes. Returning false ends it, which counts as no fault.
class Listener {
 public:
  virtual bool on_head(const Head& head) = 0;
  virtual bool on_body(std::string_view bytes) = 0;

 protected:
  ~Listener() = default;
};

struct Ending {
  Listener* listener;
  Fault fault;
  std::string cause;
};

/// Runs many requests at once, over connections that it keeps. All but `wake` is for one thread.
class Engine {
 public:
  virtual ~Engine() = default;

  /// `range` is "FIRST-LAST", or empty. The listener must live until its ending or `cancel`.
  virtual void start(const Request& request, const std::string& range, Listener& listener) = 0;
  virtual void cancel(Listener& listener) = 0;
  /// Waits until something happens, and returns the requests that have ended.
  virtual std::vector<Ending> run(std::chrono::milliseconds longest) = 0;
  virtual void wake() = 0;
};

/// One page of ListObjectsV2.
struct Page {
  struct Entry {
    std::string key;
    std::int64_t size;
    std::string etag;
  };

  std::vector<Entry> objects;
  std::vector<std::string> prefixes;
  /// Empty on the last page.
  std::string continuation;
};

struct Module {
  /// Null if the system has no descriptors left.
  std::unique_ptr<Engine> (*make_engine)(int connections);
  /// None if it is no such page.
  std::optional<Page> (*parse_page)(std::string_view xml);
  /// The text of an element of one of S3's error documents, or nothing.
  std::string (*error_detail)(std::string_view xml, const char* element);
  /// In seconds since 1970.
  std::optional<std::int64_t> (*parse_date)(const std::string& text);
};

}  // namespace feedline::storage::http
