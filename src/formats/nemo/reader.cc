#include <algorithm>
#include <cmath>

#include "containers/files/reader.h"
#include "core/parallel.h"
#include "core/stopwatch.h"
#include "formats/nemo/audio_files.h"
#include "formats/nemo/manifest.h"
#include "formats/registry/built_in.h"
#include "media/audio/audio_file.h"
#include "media/audio/samples.h"
#include "storage/path_guard.h"
#include "storage/prefetch/read_plan.h"

namespace feedline {
namespace {

audio::DecodeOptions decode_options(const Options& options) {
  audio::DecodeOptions decoding{.downmix = options["downmix"].boolean(),
                                .dtype = parse_dtype(options["dtype"].string()),
                                .quality = options["quality"].number()};
  // As in DALI, a rate that is not positive is none.
  if (const Value& rate = options["sample_rate"]; !rate.is_null() && !(rate.number() <= 0)) {
    media::check_rate("sample_rate", rate.number());
    decoding.sample_rate = static_cast<int>(rate.number());
  }
  return decoding;
}

/// Of float32 (frames, channels).
Tensor pick_channels(const Tensor& samples, std::span<const std::int64_t> channels) {
  const std::int64_t frames = samples.shape()[0];
  const std::int64_t stored = samples.shape()[1];
  if (const std::int64_t highest = std::ranges::max(channels); highest >= stored)
    fail<DataError>("the channel_selector picks channel {}, but it has {}, from 0 on", highest,
                    stored);
  Tensor picked = Tensor::empty(DType::float32, {frames, std::ssize(channels)});
  const float* in = samples.span<float>().data();
  float* out = picked.span<float>().data();
  for (std::int64_t frame = 0; frame < frames; ++frame, in += stored) {
    for (const std::int64_t channel : channels) *out++ = in[channel];
  }
  return picked;
}

class NemoReader final : public Reader {
 public:
  explicit NemoReader(const OpenRequest& request)
      : decoding_(decode_options(request.options)),
        schema_{{"audio", media::decoded_feature(decoding_)}},
        manifests_(request),
        files_(manifests_, request.options) {
    const Options& options = request.options;
    if (options["read_sample_rate"].boolean()) {
      Feature audio = schema_["audio"];
      audio.rate_field = "sample_rate";
      schema_.set("audio", audio);
      schema_.append("sample_rate", {DType::int64});
    }
    if (options["read_text"].boolean()) schema_.append("text", Feature::text());
    schema_.append("duration", {DType::float64});
    if (options["read_idxs"].boolean()) schema_.append("idx", {DType::int64});
    if (!options["default_text"].is_null()) {
      default_text_ = options["default_text"].string();
    } else if (!manifests_.have_text()) {
      default_text_.emplace();
    }
    keep_between(options["min_duration"].number(), options["max_duration"].number());
  }

  std::int64_t size() const override { return kept_ ? std::ssize(*kept_) : manifests_.size(); }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return "nemo_asr"; }
  Metadata metadata() const override { return {{"lines_left_out", manifests_.size() - size()}}; }
  std::string source(std::int64_t index) const override { return manifests_.source(line(index)); }
  std::string name(std::int64_t index) const override {
    return manifests_.utterance(line(index)).path;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const auto wanted = [&](std::string_view field) {
      const std::optional<std::size_t> position = schema_.find(field);
      return position ? row[*position] : nullptr;
    };
    const std::int64_t at = line(index);
    if (Slot* idx = wanted("idx")) idx->set_scalar(at);
    if (Slot* duration = wanted("duration")) duration->set_scalar(seconds(at));
    if (Slot* slot = wanted("text")) slot->set(Tensor::text(text(at)));
    Slot* const audio = row[0];
    Slot* const rate = wanted("sample_rate");
    if (rate != nullptr && decoding_.sample_rate)
      rate->set_scalar<std::int64_t>(*decoding_.sample_rate);
    const bool needs_rate = rate != nullptr && !decoding_.sample_rate;
    if (audio == nullptr && !needs_rate) return;
    with_audio(at, [&](const Utterance& utterance, media::AudioFile& recording) {
      if (needs_rate) rate->set_scalar<std::int64_t>(recording.rate());
      if (audio == nullptr) return;
      const Stopwatch stopwatch(context.transform_time);
      audio->set(decode(utterance, recording));
    });
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (field != 0) return;
    // An offset marks a piece of a long recording. Looking for the file would wait for storage.
    const Utterance utterance = manifests_.utterance(line(index));
    if (utterance.offset == 0)
      plan.add_file(manifests_.file_system(), files_.guess(line(index), utterance.path));
  }

  std::uint64_t fingerprint() const override {
    Hash hash;
    if (kept_) hash.add(std::as_bytes(std::span(*kept_)));
    return hash.add(manifests_.fingerprint()).value();
  }

  std::optional<std::uint64_t> content_hash() const override {
    const auto path_of = [&](std::int64_t index) { return files_.find(line(index), name(index)); };
    return hash_of_files(manifests_.file_system(), size(), path_of)
        .add(manifests_.content_hash().value_or(0))
        .value();
  }

 private:
  std::int64_t line(std::int64_t index) const { return kept_ ? (*kept_)[index] : index; }

  std::string text(std::int64_t at) const {
    Utterance utterance = manifests_.utterance(at);
    if (utterance.text) return std::move(*utterance.text);
    if (default_text_) return *default_text_;
    fail<DataError>(
        R"({}: it has no text, {}: give it one, or pass default_text="")", manifests_.source(at),
        utterance.names_text_file ? "and its text_filepath is not read" : "unlike other lines");
  }

  Tensor decode(const Utterance& utterance, media::AudioFile& recording) const {
    audio::DecodeOptions wanted = decoding_;
    wanted.offset = utterance.offset;
    wanted.duration = utterance.duration;
    if (utterance.channels.empty() && !utterance.averages) return recording.decode(wanted);

    Tensor samples =
        recording.decode({.downmix = false, .offset = wanted.offset, .duration = wanted.duration});
    if (!utterance.channels.empty()) samples = pick_channels(samples, utterance.channels);
    if (wanted.downmix || utterance.averages) samples = media::downmix(samples);
    if (wanted.sample_rate)
      samples =
          media::resample_audio(samples, recording.rate(), *wanted.sample_rate, wanted.quality);
    if (!wanted.downmix && utterance.averages) samples = samples.reshaped({samples.shape()[0], 1});
    return media::at_full_scale(samples, wanted.dtype);
  }

  void with_audio(std::int64_t at,
                  const std::function<void(const Utterance&, media::AudioFile&)>& use) const {
    const Utterance utterance = manifests_.utterance(at);
    const std::string path = files_.find(at, utterance.path);
    with_context([&] { return manifests_.source(at); },
                 [&] {
                   const auto file = manifests_.file_system().open(path);
                   with_context(path, [&] {
                     media::AudioFile recording(media::EncodedAudio::of(*file));
                     use(utterance, recording);
                   });
                 });
  }

  /// Opens the audio only if its line states no duration.
  double seconds(std::int64_t at) const {
    const auto stated = with_context([&] { return manifests_.source(at); },
                                     [&] { return manifests_.duration(at); });
    if (stated) return *stated;
    double measured = 0;
    with_audio(at, [&](const Utterance& utterance, media::AudioFile& recording) {
      measured = std::max(0.0, recording.seconds() - utterance.offset);
    });
    return measured;
  }

  void keep_between(double shortest, double longest) {
    if (shortest <= 0 && longest <= 0) return;
    if (longest <= 0) longest = HUGE_VAL;
    require(shortest <= longest, "min_duration must not be above max_duration");
    // A bad line stays, so that it raises or is skipped in its turn.
    const auto passes = [&](std::int64_t at) {
      try {
        const double duration = seconds(at);
        return duration >= shortest && duration <= longest;
      } catch (const DataError&) {
        return true;
      }
    };
    std::vector<std::int64_t> lines(manifests_.size());
    Progress progress("Filtering by duration", manifests_.size());
    parallel_runs(manifests_.size(), storage_threads(), progress, [&](auto begin, auto end) {
      for (auto at = begin; at < end; ++at) lines[at] = passes(at) ? at : -1;
      progress.advance(end - begin);
    });
    if (std::erase(lines, -1) > 0) kept_ = std::move(lines);
  }

  audio::DecodeOptions decoding_;
  Schema schema_;
  Manifests manifests_;
  AudioFiles files_;
  std::optional<std::string> default_text_;
  std::optional<std::vector<std::int64_t>> kept_;
};

}  // namespace

Format nemo_asr_format() {
  using enum OptionType;
  return {
      .name = "nemo_asr",
      .summary = "NeMo's speech manifests: the fields audio, sample_rate, text and duration.",
      .options =
          {
              {"root", path, {}, "The first folder in which relative paths are looked for."},
              {"sample_rate", number, {}, "Resample to this rate; by default each keeps its own."},
              {"quality", number, 50.0, "Of the resampling, from 0 to 100."},
              {"downmix", boolean, true, "Take the mean of the channels."},
              {"dtype", string, "float32", "The type of the values."},
              {"min_duration", number, 0.0, "Leave out lines shorter than this, in seconds."},
              {"max_duration", number, 0.0, "If positive, leave out lines longer than this."},
              {"read_sample_rate", boolean, true, "Give the field sample_rate."},
              {"read_text", boolean, true, "Give the field text."},
              {"default_text", string, {}, "The text of lines that have none, where others do."},
              {"read_idxs", boolean, false, "Give idx, a sample's number before any is left out."},
              storage::trust_paths_option(),
          },
      .open = [](const OpenRequest& request) { return std::make_shared<NemoReader>(request); },
      .claim =
          [](const Probe& probe) {
            // It names files, and so may pass for a list of them.
            return looks_like_manifest(probe.head) ? claims::content + 1 : claims::none;
          },
      .other_names = {"nemo"},
  };
}

}  // namespace feedline
