#include <feedline/reader.h>

#include "core/hash.h"

namespace feedline {

Reader::~Reader() = default;

Metadata Reader::metadata() const { return {}; }

std::string Reader::describe() const { return {}; }

std::string Reader::source(std::int64_t index) const { return "sample " + std::to_string(index); }

std::string Reader::name(std::int64_t /*index*/) const { return {}; }

bool Reader::is_scanned_folder() const { return false; }

std::int64_t Reader::group(std::int64_t index) const { return index; }

std::vector<std::int64_t> Reader::chunk_starts() const { return {}; }

AnnotatedImage Reader::annotated_image(std::int64_t /*index*/) const { return {}; }

std::uint64_t Reader::fingerprint() const { return Hash().add(size()).value(); }

std::optional<std::uint64_t> Reader::content_hash() const { return std::nullopt; }

bool Reader::is_random() const { return false; }

std::vector<Reader::Part> Reader::parts(std::int64_t /*index*/, const Context& /*context*/) const {
  return {};
}

Reader::Location Reader::locate(std::int64_t index, std::size_t field,
                                std::int64_t /*epoch*/) const {
  return {this, index, field};
}

void Reader::plan_reads(std::int64_t /*index*/, std::size_t /*field*/, ReadPlan& /*plan*/) const {}

PendingType Reader::pending_type(std::size_t /*field*/) const { return nullptr; }

}  // namespace feedline
