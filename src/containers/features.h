#pragma once

#include <feedline/option.h>
#include <feedline/schema.h>
#include <feedline/slot.h>

#include <string_view>

namespace feedline {

OptionSpec features_option();
/// The fields that the option `features` declares.
Schema declared_features(const Options& options);

/// The tensor that an option gives as the default of a field. An OptionError if it does not fit.
Tensor parse_default(const Value& value, const Feature& feature);

/// The shape of `feature` that holds `count` elements, or a DataError that names the cure.
Shape fit_shape(const Feature& feature, std::int64_t count);
/// The same for a slot's field. If the slot admits any extents, the first takes up the slack.
Shape fit_shape(const Slot& slot, std::int64_t count);

/// Writes a byte string as the slot's text, or as the raw elements of its array.
void write_bytes(std::string_view bytes, Slot& slot);

/// Writes the slot's default, or throws a DataError that names the cure.
void write_default(Slot& slot);

/// For a record that has a field which the inferred schema lacks. Throws a DataError that names the
/// cure, unless `row` shows that the caller has chosen among the fields.
void refuse_unseen_field(std::string_view name, Row row, std::string_view other_cure = "");

/// `schema`, with all its fields on `device`.
Schema on_device(const Schema& schema, Device device);

}  // namespace feedline
