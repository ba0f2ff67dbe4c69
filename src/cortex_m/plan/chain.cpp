#include "cortex_m/plan/chain.h"

#include <algorithm>
#include <limits>

#include "support/arithmetic.h"

namespace strop::cortex_m {
namespace {

// What the readers of a line buffer need in band 0.
struct Demand {
  std::int64_t rate = 0;
  std::int64_t first_row = std::numeric_limits<std::int64_t>::max();
  std::int64_t end_row = std::numeric_limits<std::int64_t>::min();

  // False if this reader stands still, or goes at another pace than the others.
  bool add(const Link& reader, const RowWindow& window) {
    if (window.stride == 0 || (rate != 0 && rate != reader.rate * window.stride)) return false;
    rate = reader.rate * window.stride;
    const std::int64_t top = reader.ahead * window.stride - window.pad;
    first_row = std::min(first_row, top);
    end_row = std::max(end_row, top + (reader.rate - 1) * window.stride + window.extent);
    return true;
  }
};

bool can_be_line_buffer(const Buffer& buffer, const Link& writer, const Demand& demand, int last) {
  const RowMap& map = writer.map();
  const bool is_sane = demand.rate > 0 && demand.rate <= 2 * map.output.count;
  return is_sane && buffer.last_reader <= last && !buffer.is_watched && !map.accumulates;
}

}  // namespace

const Kernel* chain_kernel(const Layer& layer) {
  const Kernel* found = nullptr;
  if (layer.outputs.size() != 1) return found;
  for (const auto& [name, kernel] : layer.candidates) {
    if (kernel.row_map && (found == nullptr || kernel.row_map->accumulates)) found = &kernel;
  }
  return found;
}

std::optional<Chain> make_chain(const Network& network, int first, int last,
                                std::int64_t band_rows) {
  Chain chain = {.links = std::vector<Link>(last - first + 1)};
  for (int index = first; index <= last; ++index) {
    chain.links[index - first].kernel = chain_kernel(network.layers[index]);
    if (chain.links[index - first].kernel == nullptr) return std::nullopt;
  }
  chain.links.back().rate = band_rows;
  chain.end_band = ceil_div(chain.links.back().map().output.count, band_rows);

  std::vector<Demand> demands(chain.links.size());
  for (int index = last; index >= first; --index) {
    const Layer& layer = network.layers[index];
    Link& link = chain.links[index - first];
    if (const Demand& demand = demands[index - first]; index != last) {
      const Buffer& output = network.buffers[layer.outputs.front()];
      if (!can_be_line_buffer(output, link, demand, last)) return std::nullopt;
      link.rate = demand.rate;
      link.ahead = demand.end_row - demand.rate;
      link.kept_rows = std::max<std::int64_t>(0, link.ahead - demand.first_row);
      chain.first_band = std::min(chain.first_band, floor_div(-link.ahead, link.rate));
    }
    for (size_t slot = 0; slot < link.kernel->inputs.size(); ++slot) {
      const int writer = network.buffers[layer.inputs[link.kernel->inputs[slot]]].producer - first;
      if (writer < 0) continue;
      const RowWindow& window = link.map().inputs[slot];
      const bool sees_same_rows = window.rows == chain.links[writer].map().output;
      if (!sees_same_rows || !demands[writer].add(link, window)) return std::nullopt;
    }
  }
  return chain;
}

std::int64_t chain_lead(const Network& network, int first, const Chain& chain, int buffer) {
  const Link& last = chain.links.back();
  std::int64_t lead = 0;
  for (const Link& link : chain.links) {
    const Layer& layer = network.layers[first + (&link - chain.links.data())];
    for (size_t slot = 0; slot < link.kernel->inputs.size(); ++slot) {
      if (layer.inputs[link.kernel->inputs[slot]] != buffer) continue;
      const RowWindow& window = link.map().inputs[slot];
      // The earlier links have done with a band by the time that the last one writes it.
      const std::int64_t bands_ahead = &link == &last ? 0 : 1;
      for (std::int64_t band = 0; band < chain.end_band; ++band) {
        const std::int64_t written = std::min((band + 1) * last.rate, last.map().output.count);
        const std::int64_t next_row = (band + bands_ahead) * link.rate + link.ahead;
        const std::int64_t consumed =
            std::max<std::int64_t>(0, next_row * window.stride - window.pad);
        lead = std::max(lead, written * last.map().output.bytes - consumed * window.rows.bytes);
      }
    }
  }
  return lead;
}

}  // namespace strop::cortex_m
