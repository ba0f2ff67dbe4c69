// A WAV file's channels, rate and scale, on its way into a port.

#include <cmath>
#include <numeric>

#include "data/decode/sound.h"
#include "data/pieces.h"
#include "data/recording.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

void mix_channels(Sound& sound) {
  std::vector<double> mixed;
  for (auto step = sound.samples.begin(); step != sound.samples.end(); step += sound.channels) {
    mixed.push_back(std::accumulate(step, step + sound.channels, 0.0) /
                    static_cast<double>(sound.channels));
  }
  sound.samples = std::move(mixed);
  sound.channels = 1;
}

void pick_channels(Sound& sound, std::string_view list) {
  std::vector<std::int64_t> picked;
  for (const std::string_view item : split(list, ',')) {
    picked.push_back(parse_count(trim(item)).value_or(0) - 1);
    require(picked.back() >= 0 && picked.back() < sound.channels,
            "it has {}, and none is '{}'. Give --channels as mix, or as numbers from 1",
            counted(sound.channels, "channel"), printable(item));
  }
  require_room_for(std::ssize(sound.samples) / sound.channels, std::ssize(picked));
  std::vector<double> samples;
  for (size_t step = 0; step < sound.samples.size(); step += sound.channels) {
    for (const std::int64_t channel : picked) samples.push_back(sound.samples[step + channel]);
  }
  sound.samples = std::move(samples);
  sound.channels = std::ssize(picked);
}

void choose_channels(Sound& sound, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  if (options.channels.empty() || port.is_output) return;
  journal.use("--channels");
  if (options.channels == "mix") {
    if (sound.channels > 1) journal.note("channels averaged");
    mix_channels(sound);
  } else {
    pick_channels(sound, options.channels);
    journal.note("channel " + options.channels);
  }
}

}  // namespace

Piece piece_of_sound(std::string_view file, const std::string& name, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  Sound sound = decode_wav(file);
  if (options.sample_rate && !port.is_output) {
    journal.use("--sample-rate");
    require(sound.rate == *options.sample_rate,
            "its rate is {} Hz, but --sample-rate is {}. strop does not resample: convert the file",
            sound.rate, *options.sample_rate);
  }
  journal.set_sample_rate(sound.rate, name);
  journal.note(fmt::format("sound at {} Hz, {}, {}", sound.rate,
                           sound.bits == 0 ? "floats" : fmt::format("{} bits", sound.bits),
                           counted(sound.channels, "channel")));
  choose_channels(sound, reading);

  const std::optional<Window> window =
      window_for(sound.channels, options.layout.has_value(), reading);
  require(window.has_value(), "it has {}, which {} has no place for. {}",
          counted(sound.channels, "channel"), port.text(),
          sound.channels > 1
              ? "Add --channels mix, or pick some, as in --channels 1"
              : "If the model takes features and not sound, run its front end first");

  // In the file's own integers, which --range raw keeps.
  const double loudest = sound.bits == 0 ? 1 : std::ldexp(1, sound.bits - 1);
  for (double& sample : sound.samples) sample *= loudest;
  Numbers numbers = {.kind = Numbers::Kind::Sound, .items = 0, .full_scale = {{-loudest, loudest}}};
  add_windows(sound.samples, *window, true, reading, numbers);
  return piece_of_windows(std::move(numbers), *window, reading);
}

}  // namespace strop::data
