#include "loader/schedule/reads.h"

#include <feedline/error.h>

namespace feedline {
namespace {

void plan_location(const Reader::Location& found, ReadPlan& plan) {
  if (found.field != ReadPlan::kEveryField)
    return found.reader->plan_reads(found.index, found.field, plan);
  for (std::size_t field = 0; field < found.reader->schema().size(); ++field)
    found.reader->plan_reads(found.index, field, plan);
}

}  // namespace

void plan_reads(const Reader& reader, std::span<const Draw> draws, ReadPlan& plan) {
  const std::size_t fields = reader.schema().size();
  for (const Draw& draw : draws) {
    try {
      for (std::size_t field = 0; field < fields; ++field) {
        const Reader::Location found = reader.locate(draw.index, field, draw.context.epoch);
        if (!found.is_cached) plan_location(found, plan);
      }
    } catch (const Error&) {
      continue;
    }
  }
  plan.look_up_rows();
}

}  // namespace feedline
