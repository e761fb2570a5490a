#pragma once

#include <string>
#include <string_view>

// A path may be a URL. After a bucket or a repository comes a key as it is; an http(s) URL is
// percent-encoded.

namespace feedline::storage {

/// What a URL may hold as it is. Anything else was not encoded by whoever wrote it.
inline constexpr std::string_view kUrlPunctuation = "%/:?#[]@!$&'()*+,;=";
inline constexpr std::string_view kHubDatasets = "hf://datasets/";

inline bool is_google(std::string_view path) { return path.starts_with("gs://"); }
/// Google's buckets speak S3's protocol too.
inline bool is_s3(std::string_view path) { return path.starts_with("s3://") || is_google(path); }
inline bool is_hub(std::string_view path) { return path.starts_with("hf://"); }
inline bool is_http(std::string_view path) {
  return path.starts_with("http://") || path.starts_with("https://");
}
inline bool is_url(std::string_view path) { return is_s3(path) || is_http(path) || is_hub(path); }

/// "s3://bucket", "https://host:port" or "hf://datasets/owner/name@revision".
std::string_view origin_of(std::string_view url);
/// The same in one spelling, and without a password. Empty for a local path.
std::string canonical_origin(std::string_view path);
/// Whether a token or a key can stand in a header.
bool is_header_safe(std::string_view text);
/// Any other path than an http(s) URL stays whole.
std::string_view without_query(std::string_view path);

/// Leaves letters, digits, "-._~" and the characters of `kept` as they are.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
std::string percent_decoded(std::string_view text);

}  // namespace feedline::storage
