#pragma once

#include <feedline/export.h>
#include <feedline/op.h>
#include <feedline/step.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// From text to tokens, through a tokenizer of the caller's.
///
/// Each takes a `description` of the tokenizer, which must change whenever the tokens may, since it
/// keys `cache("disk")`. The functions are called from many threads at once.
namespace feedline::text {

/// Returns an int64 vector for each text. The texts are valid UTF-8.
using Encode = std::function<std::vector<Tensor>(std::span<const std::string_view> texts)>;
/// Turns text, or its bytes, into an int64 vector. As the last op of its field, it gives `encode`
/// the texts of many samples in one call.
FEEDLINE_API OpPtr tokenize(std::string description, Encode encode);

/// Returns the ids and the labels of a conversation, as int64 vectors. Bad messages are a
/// DataError.
using EncodeChat = std::function<std::pair<Tensor, Tensor>(const Tensor& messages)>;
/// Makes the fields "input_ids" and "labels" of the JSON in `field`.
FEEDLINE_API StepPtr chat(std::string field, std::string description, EncodeChat encode);

}  // namespace feedline::text
