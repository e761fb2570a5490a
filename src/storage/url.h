#pragma once

#include <string>
#include <string_view>

// A path may be a URL. After s3://BUCKET/ comes a key as it is; an http(s) URL is percent-encoded.

namespace feedline::storage {

inline bool is_s3(std::string_view path) { return path.starts_with("s3://"); }
inline bool is_http(std::string_view path) {
  return path.starts_with("http://") || path.starts_with("https://");
}
inline bool is_url(std::string_view path) { return is_s3(path) || is_http(path); }

/// "s3://bucket" or "https://host:port".
std::string_view origin_of(std::string_view url);
/// Any other path than an http(s) URL stays whole.
std::string_view without_query(std::string_view path);

/// Leaves letters, digits, "-._~" and the characters of `kept` as they are.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
std::string percent_decoded(std::string_view text);

}  // namespace feedline::storage
