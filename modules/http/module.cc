#include <curl/curl.h>

#include <pugixml.hpp>

#include "engine.h"

namespace feedline::storage::http {
namespace {

std::optional<Page> parse_page(std::string_view xml) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return std::nullopt;
  const pugi::xml_node root = document.child("ListBucketResult");
  if (!root) return std::nullopt;

  Page page;
  for (const pugi::xml_node entry : root.children("Contents")) {
    page.objects.push_back({entry.child_value("Key"), entry.child("Size").text().as_llong(),
                            entry.child_value("ETag")});
  }
  for (const pugi::xml_node common : root.children("CommonPrefixes")) {
    for (const pugi::xml_node prefix : common.children("Prefix"))
      page.prefixes.emplace_back(prefix.child_value());
  }
  if (!root.child("IsTruncated").text().as_bool()) return page;
  page.continuation = root.child_value("NextContinuationToken");
  if (page.continuation.empty()) return std::nullopt;
  return page;
}

std::string error_detail(std::string_view xml, const char* element) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  return document.child("Error").child_value(element);
}

std::optional<std::int64_t> parse_date(const std::string& text) {
  const std::time_t seconds = curl_getdate(text.c_str(), nullptr);
  return seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace

static_assert(kInterfaceVersion == 2, "the entry's name ends in the version");
extern "C" [[gnu::visibility("default")]] const Module* feedline_http_2() {
  static constexpr Module kModule = {make_engine, parse_page, error_detail, parse_date};
  curl_global_init(CURL_GLOBAL_DEFAULT);
  return &kModule;
}

}  // namespace feedline::storage::http
