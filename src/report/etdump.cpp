#include "etdump_generated.h"
#include "report/common/json.h"
#include "report/traces.h"
#include "support/text.h"

namespace strop::report {
namespace {

class EtDumpWriter {
 public:
  void add(const std::string& run_name, const Trace& trace) {
    for (const std::vector<RecordedEvent>& inference : trace) {
      std::vector<flatbuffers::Offset<etdump::Event>> events;
      events.reserve(inference.size());
      for (const RecordedEvent& event : inference) {
        events.push_back(etdump::CreateEvent(builder_, profile_event(event)));
      }
      runs_.push_back(etdump::CreateRunDataDirect(builder_, valid_utf8(run_name).c_str(), &events));
    }
  }

  std::string finish() {
    etdump::FinishSizePrefixedETDumpBuffer(builder_,
                                           etdump::CreateETDumpDirect(builder_, 0, &runs_));
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  // Steps and operators are delegate events: the Inspector shows their id as their name.
  flatbuffers::Offset<etdump::ProfileEvent> profile_event(const RecordedEvent& event) {
    if (event.kind == TraceEvent::Kind::Inference) {
      return etdump::CreateProfileEventDirect(builder_, "Method::execute", -1, nullptr, nullptr,
                                              event.start_ns, event.end_ns);
    }
    const std::string text = embeddable_json({{"inputs", event.input_shapes},
                                              {"outputs", event.output_shapes},
                                              {"source", event.source}});
    const std::vector<std::uint8_t> metadata(text.begin(), text.end());
    return etdump::CreateProfileEventDirect(builder_, nullptr, event.step,
                                            valid_utf8(event.name).c_str(), &metadata,
                                            event.start_ns, event.end_ns);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<flatbuffers::Offset<etdump::RunData>> runs_;
};

}  // namespace

std::string encode_etdump(const Trace& trace) {
  EtDumpWriter writer;
  writer.add("Execute", trace);
  return writer.finish();
}

std::string encode_etdump(std::span<const Measurement> results) {
  if (results.size() == 1) return encode_etdump(results.front().trace);
  EtDumpWriter writer;
  for (const Measurement& result : results) {
    writer.add(result.model + " on " + result.target, result.trace);
  }
  return writer.finish();
}

}  // namespace strop::report
