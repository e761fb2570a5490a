#include "loader/schedule/reads.h"

#include <feedline/error.h>

#include "containers/array/view.h"
#include "core/row.h"

namespace feedline {
namespace {

/// Lets the view draw its crop, which reads nothing, and asks what that will need.
void plan_crop(const Reader::Crop& crop, const Reader::Location& found, const Context& context,
               ReadPlan& plan) {
  const std::int64_t before = plan.postponements();
  found.reader->plan_reads(found.index, ReadPlan::kNoField, plan);
  if (crop.view == nullptr || plan.postponements() > before) return;
  Slot slot(crop.view->schema().at(crop.field));
  slot.accept_pending(arrays::pending_array_type());
  RowBuilder row(crop.view->schema().size());
  row[crop.field] = &slot;
  crop.view->read(crop.index, context, row.row());
  if (const auto pending = slot.take_pending<arrays::PendingArray>()) pending->view().plan(plan);
}

void plan_field(const Reader& reader, std::int64_t index, std::size_t field, const Context& context,
                ReadPlan& plan) {
  const Reader::Location found = reader.locate(index, field, context.epoch);
  if (found.is_cached) return;
  if (found.crop) return plan_crop(*found.crop, found, context, plan);
  const bool needs_all = found.field == ReadPlan::kEveryField;
  const std::size_t end = needs_all ? found.reader->schema().size() : found.field + 1;
  for (std::size_t own = needs_all ? 0 : found.field; own < end; ++own) {
    found.reader->plan_reads(found.index, own, plan);
    for (const Reader::Part& part : found.reader->parts(found.index, context))
      plan_field(*part.reader, part.index, own, part.context, plan);
  }
}

}  // namespace

void plan_reads(const Reader& reader, std::span<const Draw> draws, ReadPlan& plan) {
  const std::size_t fields = reader.schema().size();
  for (const Draw& draw : draws) {
    try {
      for (std::size_t field = 0; field < fields; ++field)
        plan_field(reader, draw.index, field, draw.context, plan);
    } catch (const Error&) {
      continue;
    }
  }
  plan.look_up_rows();
}

}  // namespace feedline
